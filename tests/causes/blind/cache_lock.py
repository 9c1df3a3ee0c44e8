"""Workers take turns at a file lock, whose holder computes."""
import fcntl
import multiprocessing


def update_cache(_):
    with open("cache.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return pow(3, 2**5200 - 1, 2**5200 + 1) % 10  # CAUSE


if __name__ == "__main__":
    with multiprocessing.Pool(3) as pool:
        print(pool.map(update_cache, range(3)))
