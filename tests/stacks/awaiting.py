"""awaiting.py [SECONDS [WAY]]: an asyncio job that waits in many ways, beside idle tasks.

Prints how many nanoseconds each way took. Given one way, it first prints an empty line.
"""
import asyncio
import contextlib
import json
import socket
import sys
import time

SECONDS = float(sys.argv[1]) if sys.argv[1:] else 0.1


async def heartbeat():
    while True:
        await asyncio.sleep(0.01)


async def slow():
    await asyncio.sleep(SECONDS)  # the slow line


async def quick():
    pass


async def directly():
    await slow()


async def through_a_task():
    await asyncio.ensure_future(slow())


async def gathered():
    await asyncio.gather(quick(), asyncio.gather(quick(), slow()), quick())


async def with_a_timeout():
    await asyncio.wait_for(slow(), 1000)


async def waited_for():
    await asyncio.wait([asyncio.ensure_future(job) for job in (quick(), slow(), quick())])


async def as_completed():
    for job in asyncio.as_completed([quick(), slow()]):
        await job


async def in_a_group():
    if not hasattr(asyncio, "TaskGroup"):
        return await slow()
    async with asyncio.TaskGroup() as group:
        group.create_task(slow())


async def worker(jobs):
    while True:
        await (await jobs.get())()
        jobs.task_done()


async def through_a_queue():
    jobs = asyncio.Queue()
    workers = [asyncio.ensure_future(worker(jobs)) for _ in range(4)]
    jobs.put_nowait(slow)
    await jobs.join()
    for task in workers:
        task.cancel()


async def in_a_generator():
    async def numbers():
        yield await slow()

    return [number async for number in numbers()]


async def from_a_peer():
    ours, theirs = socket.socketpair()
    reader, writer = await asyncio.open_connection(sock=ours)
    asyncio.get_running_loop().call_later(SECONDS, theirs.send, b"x")
    await reader.read(1)  # the peer's line
    writer.close()


async def in_a_server():
    async def handle(reader, writer):
        await slow()
        server.close()
        writer.close()

    server = await asyncio.start_unix_server(handle, "socket")
    with socket.socket(socket.AF_UNIX) as client, contextlib.suppress(asyncio.CancelledError):
        client.connect("socket")
        await server.serve_forever()


async def among_many():
    await asyncio.gather(*[quick() for _ in range(7000)], slow(), *[quick() for _ in range(3000)])


async def behind_a_semaphore():
    async def in_turn(job):
        async with turn:
            await job()

    turn = asyncio.Semaphore()
    await asyncio.gather(in_turn(slow), *[in_turn(quick) for _ in range(1000)])


WAYS = [directly, through_a_task, gathered, with_a_timeout, waited_for, as_completed, in_a_group,
        through_a_queue, in_a_generator, in_a_server, from_a_peer]


async def main():
    listener = await asyncio.start_unix_server(print, "listener")
    idle = [asyncio.ensure_future(job) for job in (heartbeat(), listener.serve_forever())]
    spent = {}
    if sys.argv[2:]:
        print(flush=True)
    for way in [globals()[name] for name in sys.argv[2:]] or WAYS:
        start = time.monotonic_ns()
        await way()
        spent[way.__name__] = time.monotonic_ns() - start
    print(json.dumps(spent))
    return idle


asyncio.run(main())
