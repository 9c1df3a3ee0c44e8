"""Four threads of pure Python take turns at the interpreter."""
import queue
import threading

texts = queue.Queue()


def count_words():
    while True:
        text = texts.get()
        len([word.lower() for word in text.split() if word.isalpha()])  # CAUSE
        texts.task_done()


for _ in range(4):
    threading.Thread(target=count_words, daemon=True).start()
for _ in range(400):
    texts.put("The quick brown fox 42 " * 6000)
texts.join()
