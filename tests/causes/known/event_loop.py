"""A coroutine asks a slow server, beside a task that ticks."""
import asyncio


async def tick():
    while True:
        await asyncio.sleep(0.5)


async def query():
    ticker = asyncio.create_task(tick())
    reader, writer = await asyncio.open_unix_connection("slow.sock")
    for _ in range(9):
        writer.write(b"?")
        await reader.read(1)
    ticker.cancel()


asyncio.run(query())
