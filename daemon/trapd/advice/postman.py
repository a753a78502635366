"""Sends one message through Apprise, and prints why if it cannot. `notifier` runs it."""

import json
import sys

from apprise import Apprise, NotifyFormat, NotifyType


def post(url: str, title: str, body: str, warning: bool) -> str | None:
    """Apprise's own log is not passed on, since it may quote the URL."""
    service = Apprise()
    if not service.add(url):
        return "Apprise does not understand the URL"
    kind = NotifyType.WARNING if warning else NotifyType.SUCCESS
    if not service.notify(body, title=title, notify_type=kind, body_format=NotifyFormat.TEXT):
        return "it could not be reached, or refused the message; check the link and the URL"
    return None


if __name__ == "__main__":
    if trouble := post(**json.load(sys.stdin)):
        print(trouble)
        sys.exit(1)
