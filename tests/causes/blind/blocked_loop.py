"""Coroutines that should overlap, but call a blocking sleep."""
import asyncio
import time


async def poll_sensor():
    await asyncio.sleep(0.01)
    time.sleep(0.08)  # CAUSE


async def main():
    await asyncio.gather(*(poll_sensor() for _ in range(10)))


asyncio.run(main())
