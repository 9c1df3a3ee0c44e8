"""A pool of processes, in which one task is forty times the size of the others."""
from concurrent.futures import ProcessPoolExecutor


def fit(size):
    return sum(i * i % 7 for i in range(size))  # CAUSE


if __name__ == "__main__":
    with ProcessPoolExecutor(4) as pool:
        print(list(pool.map(fit, [400_000, 16_000_000, 400_000, 400_000])))
