# Each line gives how many requests to hold, how many entries to cache, and how much work to do.
import collections, json, random, re, sys

class Request:
    def __init__(self, number, buffer):
        self.body = json.loads(json.dumps({"id": number, "tags": ["a" * (number % 40), str(number)]}))
        self.words, self.buffer = re.findall(r"\w+", f"get /item/{number}"), buffer

queue, cache, pool, number = collections.deque(), [], [], 0
for line in sys.stdin:
    held, wanted, work = map(int, line.split())
    for _ in range(work):
        number += 1
        queue.append(Request(number, pool.pop() if pool else bytearray(300)))
    while len(queue) > held:
        pool.append(queue.popleft().buffer)
    while len(cache) < wanted:
        cache.append((len(cache), "v" * (200 + len(cache) % 7)))
    if cache:
        cache[random.randrange(len(cache))] = (number, b"w" * (200 + number % 7))
