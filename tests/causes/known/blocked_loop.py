"""One coroutine makes a blocking call, and so holds up all the others."""
import asyncio
import time


async def handle():
    await asyncio.sleep(0.01)
    time.sleep(0.1)  # CAUSE


async def handle_all():
    await asyncio.gather(*(handle() for _ in range(8)))


asyncio.run(handle_all())
