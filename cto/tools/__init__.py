"""The tools that only the CTO is given."""

from cto.tools import memory

CTO_TOOLS = (memory.save_memory, memory.search_memory, memory.read_memory)
