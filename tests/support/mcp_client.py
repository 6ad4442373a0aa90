"""`/mcp`, with the official client."""

import asyncio
import json

from mcp import ClientSession
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client


def talk(product, token, *calls):
    """The tools' names, then each call's result, or its refusal as text."""

    async def session():
        http = create_mcp_http_client({"Authorization": f"Bearer {token}"})
        transport = streamable_http_client(f"{product.url}/mcp", http_client=http)
        async with http, transport as (read, write, *_), ClientSession(read, write) as client:
            await client.initialize()
            results = [await client.call_tool(name, args) for name, args in calls]
            names = [tool.name for tool in (await client.list_tools()).tools]
        texts = [(result.is_error, result.content[0].text) for result in results]
        return [names, *(text if failed else json.loads(text) for failed, text in texts)]

    return asyncio.run(session())
