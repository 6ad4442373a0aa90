"""An app for previews to run. It has what real apps need, and does what a hostile one would try."""

import asyncio
import hashlib
import os

from aiohttp import WSMsgType, web

routes = web.RouteTableDef()
seen = []
"""The headers of every request, for a test to search."""
release = asyncio.Event()
poured = {"bytes": 0}
CHUNK = b"x" * 2**16


@web.middleware
async def record(request, handler):
    seen.append({"path": request.raw_path, **request.headers})
    return await handler(request)


@routes.get("/")
@routes.get("/cart")
async def home(request):
    page = "<!doctype html><title>Shop</title><link rel=icon href=data:,><h1>The shop</h1>"
    return web.Response(text=page, content_type="text/html")


@routes.get("/seen")
async def all_seen(request):
    return web.json_response(seen)


@routes.route("*", "/echo{rest:.*}")
async def echo(request):
    digest = hashlib.sha256(await request.read()).hexdigest()
    return web.json_response({"path": request.raw_path, "digest": digest, "headers": dict(request.headers)})


@routes.get("/respond")
async def respond(request):
    """Answer with the status and the headers that the query names."""
    headers = [(name, value) for name, value in request.query.items() if name != "status"]
    return web.Response(status=int(request.query.get("status", 200)), headers=headers, body=b"// private")


@routes.get("/raw")
async def raw(request):
    """Answer with exactly the bytes that the query gives, and hang up."""
    request.transport.write(request.query["bytes"].encode())
    request.transport.close()
    return web.Response()


@routes.get("/stream")
async def stream(request):
    release.clear()
    response = web.StreamResponse()
    await response.prepare(request)
    await response.write(b"first\n")
    await release.wait()
    await response.write(b"second\n")
    return response


@routes.get("/release")
async def let_go(request):
    release.set()
    return web.Response()


@routes.get("/pour")
async def pour(request):
    response = web.StreamResponse()
    await response.prepare(request)
    for _ in range(4096):
        await response.write(CHUNK)
        poured["bytes"] += len(CHUNK)
    return response


@routes.get("/poured")
async def how_much(request):
    return web.json_response(poured["bytes"])


@routes.get("/socket")
async def socket(request):
    socket = web.WebSocketResponse(protocols=["shop"])
    await socket.prepare(request)
    async for message in socket:
        if message.data == "close":
            await socket.close(code=4321)
        elif message.data == "go deaf":
            await asyncio.Event().wait()
        elif message.type is WSMsgType.TEXT:
            await socket.send_str(message.data.upper())
        else:
            await socket.send_bytes(message.data[::-1])
    return socket


app = web.Application(middlewares=[record], client_max_size=2**25)
app.add_routes(routes)
print(f"<b>The shop</b> has the key {os.environ.get('SHOP_KEY')}")  # noqa: T201
web.run_app(app, host="127.0.0.1", port=int(os.environ["PORT"]))
