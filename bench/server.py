"""What every peer's process does. The benchmark sends one command to a line, and gets one line back.

  prepare KIND THREADS INPUTS DEVICE   loads FOLDER/input_N.npy; answers with the peers' names
  result PEER                          runs that peer once, and saves FOLDER/result.npy
  time PEER REPEATS                    answers with seconds
"""

import sys
import time

import numpy as np
import torch


class Server:
    def __init__(self, folder):
        self.folder, self.peers = folder, {}

    def find_peers(self, kind, threads, arrays, device):
        """Returns {peer: work} for a job."""
        raise NotImplementedError

    def wait(self):
        """Returns when the work that was started has ended."""

    def prepare(self, kind, threads, inputs, *device):
        # Copied, so that NumPy's allocator asks for huge pages as it does for any array.
        arrays = [np.load(f"{self.folder}/input_{i + 1}.npy").copy() for i in range(int(inputs))]
        self.peers = self.find_peers(kind, int(threads), arrays, " ".join(device))
        return " ".join(self.peers)

    def result(self, peer):
        value = self.peers[peer]()
        np.save(f"{self.folder}/result.npy", value.cpu().numpy() if torch.is_tensor(value) else value)
        return "saved"

    def time(self, peer, repeats):
        work, times = self.peers[peer], range(int(repeats))
        work()
        self.wait()
        start = time.perf_counter()
        for _ in times:
            work()
        self.wait()
        return repr(time.perf_counter() - start)

    def serve(self, versions):
        print(versions, flush=True)
        for line in sys.stdin:
            command, *arguments = line.split()
            print(getattr(self, command)(*arguments), flush=True)
