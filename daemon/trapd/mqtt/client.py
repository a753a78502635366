"""Sets up paho from the config."""

import ssl
from queue import Empty, SimpleQueue

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from trapd.config.secrets import credential, secret
from trapd.config.sections import MqttSection
from trapd.errors import ConfigError

LONGEST_PAUSE = 60  # s between attempts to connect
_PATIENCE = 10  # s


def make_client(settings: MqttSection, client_id: str) -> Client:
    # Before MQTT 5, a message that the broker's ACL refuses looks delivered.
    client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTProtocolVersion.MQTTv5)
    client.reconnect_delay_set(1, LONGEST_PAUSE)
    if settings.username:
        sources = settings.password_file, "mqtt.password_file", "trapwatch.mqtt-password"
        client.username_pw_set(settings.username, secret(settings.password, *sources))
    if settings.url.tls:
        client.tls_set_context(_verifying_context(settings))
    return client


def try_broker(settings: MqttSection, message: tuple[str, str] | None = None) -> str | None:
    """What goes wrong in connecting, and in publishing a topic and a payload if they are given."""
    client, answers = make_client(settings, ""), SimpleQueue[ReasonCode]()
    client.on_connect = lambda _c, _u, _f, reason, _p: answers.put(reason)
    client.on_publish = lambda _c, _u, _m, reason, _p: answers.put(reason)
    try:
        client.connect(settings.url.host, settings.url.port)
        client.loop_start()
        reason = answers.get(timeout=_PATIENCE)
        if message and not reason.is_failure:
            client.publish(*message, qos=1)
            if (answer := answers.get(timeout=_PATIENCE)).is_failure:
                return f"it refuses {message[0]}: {answer}; check its ACL"
    except OSError as error:
        return f"cannot connect: {error}"
    except Empty:
        return "it does not answer as an MQTT 5 broker; check whether the port needs mqtts://"
    finally:
        client.disconnect()
        client.loop_stop()
    if (
        reason.is_failure
        and settings.username
        and not (settings.password or settings.password_file)
    ):
        return f"it refuses the connection: {reason}; start the service, which has the password"
    return f"it refuses the connection: {reason}" if reason.is_failure else None


def _verifying_context(settings: MqttSection) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise ConfigError(f"mqtt.ca_file: cannot use {settings.ca_file}: {error}") from None
    try:
        if settings.cert_file:
            key = settings.key_file or credential("trapwatch.mqtt-key")
            context.load_cert_chain(settings.cert_file, key, password="")
    except OSError as error:
        raise ConfigError(f"mqtt.cert_file and mqtt.key_file cannot be used: {error}") from None
    return context
