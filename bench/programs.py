"""The programs of programs.lua, line for line, in NumPy."""

import numpy as np


def jacobi(start):
    u = start.copy()
    for _ in range(20):
        u[1:-1, 1:-1] = 0.2 * (u[1:-1, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1])
    return u


def heat(start):
    u = start.copy()
    for _ in range(10):
        centre = u[1:-1, 1:-1, 1:-1]
        u[1:-1, 1:-1, 1:-1] = (centre
                               + 0.125 * (u[2:, 1:-1, 1:-1] - 2 * centre + u[:-2, 1:-1, 1:-1])
                               + 0.125 * (u[1:-1, 2:, 1:-1] - 2 * centre + u[1:-1, :-2, 1:-1])
                               + 0.125 * (u[1:-1, 1:-1, 2:] - 2 * centre + u[1:-1, 1:-1, :-2]))
    return u


def life(noise):
    cells = (noise < 0.3).astype("uint8")
    for _ in range(20):
        columns = cells + np.roll(cells, 1, 0) + np.roll(cells, -1, 0)
        around = columns + np.roll(columns, 1, 1) + np.roll(columns, -1, 1) - cells
        cells = ((around == 3) | ((cells == 1) & (around == 2))).astype("uint8")
    return cells


def correlation(data):
    centred = data - data.mean(0)
    covariance = centred.T @ centred / (len(data) - 1)
    deviation = np.sqrt(covariance.diagonal())
    return covariance / (deviation[:, None] * deviation)


def k_means(points):
    centres = points[:8].copy()
    for _ in range(5):
        nearest = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
        for k in range(8):
            centres[k] = points[nearest == k].mean(0)
    return centres


def bodies(position, mass):
    velocity = np.zeros_like(position)
    for _ in range(5):
        apart = position[None] - position[:, None]
        pull = ((apart ** 2).sum(2) + 0.01) ** -1.5 * mass
        velocity = velocity + 0.001 * (apart * pull[..., None]).sum(1)
        position = position + 0.001 * velocity
    return position


def mandelbrot(down, across):
    cx, cy = 3 * across - 2, 2 * down - 1
    x, y, steps = np.zeros((200, 300)), np.zeros((200, 300)), np.zeros((200, 300), "int64")
    for _ in range(30):
        inside = x * x + y * y < 4
        x, y = np.where(inside, x * x - y * y + cx, x), np.where(inside, 2 * x * y + cy, y)
        steps = steps + inside
    return steps


def network(x, scores, first, second):
    wanted = (scores == scores.max(1, keepdims=True)).astype("float32")
    w1, w2 = (first - 0.5) * 0.2, (second - 0.5) * 0.2
    for _ in range(10):
        hidden = np.maximum(x @ w1, 0)
        logits = hidden @ w2
        powers = np.exp(logits - logits.max(1, keepdims=True))
        miss = (powers / powers.sum(1, keepdims=True) - wanted) / len(x)
        back = (miss @ w2.T) * (hidden > 0)
        w2 = w2 - 0.1 * (hidden.T @ miss)
        w1 = w1 - 0.1 * (x.T @ back)
    return w2


def shortest_paths(lengths):
    for k in range(len(lengths)):
        lengths = np.minimum(lengths, lengths[:, k:k + 1] + lengths[k])
    return lengths


def conjugate_gradients(m, b):
    a = m + m.T + 30 * np.eye(len(b))
    x, residual, direction = np.zeros_like(b), b, b
    size = residual @ residual
    for _ in range(40):
        image = a @ direction
        step = size / (direction @ image)
        x, residual = x + step * direction, residual - step * image
        previous = size
        size = residual @ residual
        direction = residual + size / previous * direction
    return x


def arcs(latitude1, longitude1, latitude2, longitude2):
    h = (np.sin((latitude2 - latitude1) / 2) ** 2
         + np.cos(latitude1) * np.cos(latitude2) * np.sin((longitude2 - longitude1) / 2) ** 2)
    return 2 * np.arctan2(np.sqrt(h), np.sqrt(1 - h))


def rings(radius, values):
    means, widest = np.zeros(50), radius.max()
    for ring in range(50):
        means[ring] = values[(radius >= widest * ring / 50) & (radius < widest * (ring + 1) / 50)].mean()
    return means
