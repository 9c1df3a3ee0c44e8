"""Awaits each request to a slow service before it sends the next, beside a heartbeat."""
import asyncio
import os


async def heartbeat():
    while True:
        await asyncio.sleep(0.2)


async def main():
    beating = asyncio.create_task(heartbeat())
    for _ in range(8):
        reader, writer = await asyncio.open_connection(*os.environ["SLOW"].split(":"))
        writer.write(b"GET / HTTP/1.0\r\n\r\n")
        await reader.read()  # CAUSE
        writer.close()
    beating.cancel()


asyncio.run(main())
