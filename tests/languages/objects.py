"""Sends Python's objects and buffers through mpi4py, and prints "ok" if all goes well."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, size = world.rank, world.size
after, before = (rank + 1) % size, (rank - 1) % size

request = world.isend({"from": rank, "text": "é" * 20_000}, after)
assert world.recv() == {"from": before, "text": "é" * 20_000}
request.wait()
assert world.allreduce([rank]) == list(range(size))
assert world.alltoall([(rank, to) for to in range(size)]) == [(at, rank) for at in range(size)]

sums = array("d", [rank, 1])
world.Iallreduce(MPI.IN_PLACE, sums).Wait()
assert list(sums) == [size * (size - 1) / 2, size]

cell = array("i", [-1])
window = MPI.Win.Create(cell, comm=world)
window.Fence()
own = array("i", [rank])
window.Put(own, after)
window.Fence()
assert cell[0] == before
window.Free()

try:
    world.send(None, size)
except MPI.Exception as error:
    if error.Get_error_class() == MPI.ERR_RANK and f"dest={size}" in str(error) and rank == 0:
        print("ok")
