"""Each override leans on a library's insides. This fails when that code changes, so that someone looks again."""

import ast
import hashlib
import inspect
import pkgutil
import re
import textwrap

import pytest

import adeproj.overrides

BENEATH = {
    "bounded_request": (
        "daphne.http_protocol:WebRequest",
        "twisted.web.http:Request.handleContentChunk",
        "twisted.web.http:Request.requestReceived",
    ),
    "channel_layer": ("channels.layers:InMemoryChannelLayer", "channels.layers:ChannelLayerManager"),
    "http_handler": ("django.core.handlers.asgi:ASGIHandler",),
    "memory_broker": ("kombu.transport.memory:Channel", "kombu.transport.virtual.base:Transport.drain_events"),
    "paced_server": (
        "daphne.server:Server.listen_success",
        "daphne.server:Server.handle_reply",
        "daphne.http_protocol:HTTPFactory",
        "twisted.web.http:Request.registerProducer",
        "twisted.web.http:HTTPChannel.pauseProducing",
    ),
    "redis_layer": (
        "channels_redis.pubsub:RedisPubSubChannelLayer",
        "channels_redis.pubsub:RedisPubSubLoopLayer.group_send",
        "channels_redis.pubsub:RedisSingleShardConnection.publish",
    ),
    "sqlite": (
        "django.db.backends.sqlite3.base:DatabaseWrapper._start_transaction_under_autocommit",
        "django.db.backends.base.base:BaseDatabaseWrapper.set_autocommit",
        "django.db.transaction:Atomic",
    ),
}
REVIEWED = {
    "bounded_request": "9da526e2bc90",
    "channel_layer": "8f5e07c07fcf",
    "http_handler": "890ef998d4c4",
    "memory_broker": "9b5de7e5af16",
    "paced_server": "718a2eefd3da",
    "redis_layer": "2691dd4f4418",
    "sqlite": "495dca2e655b",
}


def fingerprint(names):
    """Comments and layout don't count."""
    sources = (textwrap.dedent(inspect.getsource(pkgutil.resolve_name(name))) for name in names)
    words = [word for source in sources for word in re.findall(r"\w+", ast.unparse(ast.parse(source)))]
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(adeproj.overrides.__path__)])
def test_the_code_beneath_an_override_is_what_it_was_written_for(name):
    advice = f"Check adeproj/overrides/{name} against {BENEATH[name]}, and then record the new fingerprint."
    assert fingerprint(BENEATH[name]) == REVIEWED[name], advice
