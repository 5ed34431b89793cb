"""PyTorch as the peer of bench/device.lua, on the GPU that has the name which OpenCL gave.

usage: device_peers.py FOLDER      It answers the commands of server.py.

Each kind is a function of its inputs, which are on the card. PyTorch runs eagerly, and its results
come from its caching allocator. Like Striate, it is waited for once in a round.
"""

import sys

import torch
import torch.nn.functional as F

import server

# Striate's float32 products keep all their bits, so PyTorch's must too.
torch.backends.cudnn.allow_tf32 = False


def stencil(a, mode):
    return F.avg_pool2d(F.pad(a[None], (1, 1, 1, 1), mode), 3, 1)[0]


def there_and_back(a):
    return a.view(a.shape[::-1]).copy_(a.t().contiguous())


def normalise(image, mean, scale):
    out = torch.empty((3, *image.shape[:2]), device=image.device)
    return torch.sub(image.permute(2, 0, 1), mean[:, None, None], out=out).mul_(scale[:, None, None])


def resize(image):
    return F.interpolate(image.permute(2, 0, 1)[None], (1440, 2560), mode="bilinear")[0].permute(1, 2, 0)


KINDS = {
    "transpose": lambda a: a.t().contiguous(),
    "transpose_in_place": there_and_back,
    "to_planes": lambda a: a.permute(2, 0, 1).contiguous(),
    "channels_last": lambda a: a.permute(0, 2, 3, 1).contiguous(),
    "crop": lambda a: a[500:3500, 500:3500].contiguous(),
    "polynomial": lambda a, b, c, d, e: (a * b).addcmul_(c, d).sub_(e),
    "unfused": lambda a, b, c, d, e: a * b + c * d - e,
    "normalise": normalise,
    "distance": lambda a, b: F.mse_loss(a, b, reduction="sum").item(),
    "sigmoid": torch.sigmoid,
    "sum_all": lambda a: a.sum().item(),
    "max_all": lambda a: a.max().item(),
    "sum_down": lambda a: a.sum(0),
    "sum_across": lambda a: a.sum(1),
    "count": lambda a: torch.bincount(a.ravel() if a.dtype == torch.uint8 else a.ravel().int(),
                                      minlength=256 ** a.element_size()),
    "histogram": lambda a: torch.histc(a, 256, 0, 1),
    "stencil": lambda a: stencil(a, "constant"),
    "blur": lambda a: stencil(a, "replicate"),
    "pad": lambda a: F.pad(a, (1, 1, 1, 1)),
    "increment": lambda a: a + 1,
    "add_row": lambda a: a + a[0],
    "add_transposed": lambda a: torch.add(a, a.t(), out=torch.empty_like(a)),
    "cumsum": lambda a: a.cumsum(-1),
    "cumsum_down": lambda a: a.cumsum(0),
    "softmax": lambda a: a.softmax(-1),
    "take": lambda a, rows: a.index_select(0, rows - 1),
    "sort": lambda a: a.sort(stable=True).values,
    "argsort": lambda a: a.argsort(stable=True) + 1,
    "topk": lambda a: a.topk(10).values,
    "median": lambda a: a.median().item(),
    "unique": lambda a: a.unique(return_inverse=True, return_counts=True)[0],
    "searchsorted": lambda line, a: torch.searchsorted(line, a) + 1,
    "mask": lambda a, mask: a[mask],
    "nonzero": lambda mask: mask.nonzero() + 1,
    "put": lambda places, a: a.new_zeros(65536).index_put_((places - 1,), a, accumulate=True),
    "bincount": lambda places: torch.bincount(places)[1:],
    "weighted": lambda a, weights: torch.bincount((a * 256).int(), weights.double(), 256),
    "matmul": torch.matmul,
    "conv2d": lambda images, weights: F.conv2d(images, weights, padding=1),
    "resize": resize,
    "uniform": torch.rand_like,
    "normal": torch.randn_like,
}


def transfer(kind, on_card):
    on_host = on_card.cpu()
    return (lambda: on_card.copy_(on_host)) if kind == "upload" else (lambda: on_host.copy_(on_card))


class Server(server.Server):
    def find_peers(self, kind, threads, arrays, device):
        for index in range(torch.cuda.device_count()):
            if torch.cuda.get_device_name(index) != device:
                continue
            torch.cuda.set_device(index)
            inputs = [torch.from_numpy(array).cuda() for array in arrays]
            if kind in ("upload", "download"):
                return {"PyTorch": transfer(kind, *inputs)}
            work = KINDS[kind]
            return {"PyTorch": lambda: work(*inputs)}
        return {}

    def wait(self):
        torch.cuda.synchronize()


if __name__ == "__main__":
    Server(sys.argv[1]).serve(f"PyTorch {torch.__version__}")
