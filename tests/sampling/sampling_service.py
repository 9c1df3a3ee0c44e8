"""The sampling service's C interface, through ctypes. As a program, it is a second user."""
import ctypes as c
import os
import sys
import time
from collections import namedtuple

from harness import BUILD

OK, INVALID_ARGUMENT, NOT_FOUND, DAMAGED, UNSUPPORTED, BUSY = 0, 1, 3, 5, 6, 8
HOST_TRAP, STOCHASTIC = 1, 2
NANOSECONDS, CYCLES = 0, 1
LOSSLESS, DISCARD = 0, 1
CPU = 0
MS = 1_000_000

u32, u64 = c.c_uint32, c.c_uint64


def structure(**fields):
    return type("Structure", (c.Structure,), {"_fields_": list(fields.items())})


Device = structure(id=u32, kind=u32, name=c.c_char * 120)
Configuration = structure(method=u32, unit=u32, interval=u64)
Offer = structure(method=u32, unit=u32, least=u64, most=u64, power_of_two=c.c_bool)
State = structure(size=c.c_size_t, acknowledged=c.c_bool, in_effect=Configuration,
                  note=c.c_char * 256)
Stack = structure(caller=c.c_void_p, kind=u32, module=c.c_char_p, address=u64)
Symbol = structure(function=c.c_char_p, source=c.c_char_p, line=u32, outer=c.c_char_p)
Record = structure(time_ns=u64, weight_ns=u64, pc=u64, stack=c.c_void_p, device=u32, thread=u32,
                   cpu=u32, workgroup=u32 * 3, execution_mask=u64)
Callback = c.CFUNCTYPE(None, c.POINTER(Record), c.c_size_t, u64, c.c_void_p)
Options = structure(size=c.c_size_t, capacity=c.c_size_t, watermark=c.c_size_t, policy=c.c_int,
                    callback=Callback, data=c.c_void_p)
Sample = namedtuple("Sample", "time_ns weight_ns pc thread cpu stack")

library = c.CDLL(str(BUILD / "libstats/libais-stats.so"))
library.ais_error_message.restype = c.c_char_p
library.ais_buffer_produced.restype = u64


class Refusal(Exception):
    def __init__(self, status):
        super().__init__(library.ais_error_message().decode())
        self.status = status


def call(name, *arguments):
    if (status := getattr(library, name)(*arguments)) != OK:
        raise Refusal(status)


class Buffer:
    """Keeps what its callback is given. `then` runs at the end of each callback."""

    def __init__(self, context, capacity=256, watermark=0, policy=LOSSLESS, then=lambda: None):
        self.samples, self.batches, self.lost, self.then = [], [], 0, then
        self.callback = Callback(self.receive)
        self.handle = c.c_void_p()
        options = Options(c.sizeof(Options), capacity, watermark, policy, self.callback)
        call("ais_buffer_create", context.handle, c.byref(options), c.byref(self.handle))
        context.buffers.append(self)

    def receive(self, records, count, lost, _):
        self.samples += [Sample(*(getattr(record, name) for name in Sample._fields))
                         for record in records[:count]]
        self.batches.append(count)
        self.lost += lost
        self.then()

    def flush(self):
        call("ais_buffer_flush", self.handle)

    def destroy(self):
        call("ais_buffer_destroy", self.handle)

    def produced(self):
        return library.ais_buffer_produced(self.handle)


class Context:
    def __init__(self, pid):
        self.handle, self.buffers = c.c_void_p(), []
        call("ais_sampling_open", pid, c.byref(self.handle))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        library.ais_sampling_close(self.handle)
        self.handle = c.c_void_p()

    def listed(self, name, kind, *arguments):
        rows, count = (kind * 8)(), c.c_size_t()
        call(name, self.handle, *arguments, rows, c.c_size_t(8), c.byref(count))
        return rows[:count.value]

    def devices(self):
        return [(row.id, row.name) for row in self.listed("ais_sampling_devices", Device)]

    def query(self, device=CPU):
        return [(row.method, row.unit, row.least, row.most)
                for row in self.listed("ais_sampling_query", Offer, device)]

    def configure(self, interval, buffer=None, method=HOST_TRAP, unit=NANOSECONDS):
        call("ais_sampling_configure", self.handle, CPU,
             c.byref(Configuration(method, unit, interval)), buffer and buffer.handle)

    def start(self):
        call("ais_sampling_start", self.handle)

    def stop(self):
        call("ais_sampling_stop", self.handle)

    def state(self):
        state = State(c.sizeof(State))
        call("ais_sampling_state", self.handle, CPU, c.byref(state))
        return state

    def names(self, stack):
        """The functions on a record's stack, innermost first."""
        while stack:
            symbol = Symbol()
            call("ais_sampling_symbol", self.handle, c.c_void_p(stack), c.byref(symbol))
            yield symbol.outer.decode()
            stack = Stack.from_address(stack).caller


def hold(pid, interval):
    """Holds the CPU until it is killed, and leaves a forked child that outlives it."""
    context = Context(pid)
    context.configure(interval)
    context.start()
    if os.fork() == 0:
        print("holding", flush=True)
        sys.stdin.read()
        os._exit(0)
    time.sleep(600)


if __name__ == "__main__":
    hold(*map(int, sys.argv[1:]))
