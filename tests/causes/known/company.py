"""What the Python jobs share: idle threads, and work of a known length."""
import queue
import socket
import threading
import time


def cpu_for(seconds):
    """Iterates until the thread has computed for so long. The time belongs to the loop's body."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        yield


def compute(seconds):
    for _ in cpu_for(seconds):
        sum(range(20_000))


def start(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def idle_worker():
    queue.Queue().get()  # IDLE


def idle_heartbeat():
    while True:
        time.sleep(0.2)  # IDLE


def idle_listener():
    socket.create_server(("127.0.0.1", 0)).accept()  # IDLE


def start_idle_threads():
    """Together they wait four times as long as the job lasts."""
    for function in idle_worker, idle_worker, idle_heartbeat, idle_listener:
        start(function)
