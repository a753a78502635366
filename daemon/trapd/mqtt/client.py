"""Sets up paho from the config."""

import ssl

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion

from trapd.config.sections import MqttSection
from trapd.errors import ConfigError


def make_client(settings: MqttSection, client_id: str) -> Client:
    # Before MQTT 5, a message that the broker's ACL refuses looks delivered.
    client = Client(CallbackAPIVersion.VERSION2, client_id, protocol=MQTTProtocolVersion.MQTTv5)
    client.reconnect_delay_set(1, 60)
    if settings.username:
        client.username_pw_set(settings.username, _password(settings))
    if settings.url.tls:
        client.tls_set_context(_verifying_context(settings))
    return client


def _password(settings: MqttSection) -> str | None:
    if settings.password_file is None:
        return settings.password.get_secret_value() if settings.password else None
    try:
        return settings.password_file.read_text("utf-8-sig").strip("\r\n")
    except OSError as error:
        reason = error.strerror
    except UnicodeDecodeError:
        reason = "it is not UTF-8 text"
    raise ConfigError(f"mqtt.password_file: cannot read {settings.password_file}: {reason}")


def _verifying_context(settings: MqttSection) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise ConfigError(f"mqtt.ca_file: cannot use {settings.ca_file}: {error}") from None
    try:
        if settings.cert_file:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except OSError as error:
        raise ConfigError(f"mqtt.cert_file and mqtt.key_file cannot be used: {error}") from None
    return context
