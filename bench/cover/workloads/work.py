# JSON, regular expressions, classes, generators, exceptions and arithmetic.
import collections
import heapq
import json
import random
import re
import sys


class Town:
    def __init__(self, name, x, y):
        self.name, self.x, self.y, self.roads = name, x, y, []

    def distance(self, other):
        return ((self.x - other.x) ** 2 + (self.y - other.y) ** 2) ** 0.5


def nearest_first(start):
    waiting, seen = [(0.0, start.name, start)], set()
    while waiting:
        far, name, town = heapq.heappop(waiting)
        if name not in seen:
            seen.add(name)
            yield far
            for other in town.roads:
                heapq.heappush(waiting, (far + town.distance(other), other.name, other))


chance, missing = random.Random(1), 0
for number in range(10):
    towns = [Town(f"{''.join(chance.choices('abcde', k=4))}-{i}", chance.random(), chance.random()) for i in range(6000)]
    for town in towns:
        town.roads = chance.sample(towns, 4)
    text = json.dumps([{"name": t.name, "at": [t.x, t.y], "roads": [r.name for r in t.roads]} for t in towns], indent=1)
    names = collections.Counter(m[1] for m in re.finditer(r'"([a-e]+)-\d+"', text))
    for record in json.loads(text):
        try:
            int(record["name"][-2:], 8)
        except ValueError:
            missing += 1
    print(number, "%.3f" % sum(nearest_first(towns[0])), sorted(names.items(), key=lambda p: (-p[1], p[0]))[:2], 3**4000 % 1009)
sys.exit(missing % 7)
