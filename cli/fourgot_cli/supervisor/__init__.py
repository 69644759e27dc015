"""The program that `4got serve` becomes: Redis and the five services under one parent."""
