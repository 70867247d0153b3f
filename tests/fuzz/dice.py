"""The choices of one step, all made from the seed that Hypothesis drew for it."""

import random
import zlib


class NothingFits(Exception):
    """The schema has no object that the step could work on."""


class Dice:
    def __init__(self, seed):
        self._random = random.Random(seed)

    def chance(self, probability):
        return self._random.random() < probability

    def number(self, low, high):
        return self._random.randint(low, high)

    def one(self, *options):
        return self._random.choice(options)

    def maybe(self, text, probability=0.5):
        return text if self.chance(probability) else ""

    def weighted(self, weights):
        return self._random.choices(list(weights), list(weights.values()))[0]

    def some(self, options, probability=0.5):
        return [option for option in options if self.chance(probability)]

    def shuffled(self, options):
        return self._random.sample(options, len(options))

    def pick(self, objects):
        """By name and not by position, so that the choice stands when shrinking takes other objects away."""
        salt = self._random.getrandbits(32) | 1
        found = max(objects, key=lambda each: zlib.crc32(each.name.encode()) * salt % 2**32, default=None)
        if found is None:
            raise NothingFits
        return found
