-- Whole programs in plain array style, with no fusion and no `out`. bench/programs.py has the same
-- lines in NumPy, under the same names.
local st = require "striate"

---@type bench.Job[]
local jobs = {}

---@param name string
---@param kind string the name of the function in programs.py
---@param dtype string
---@param shapes integer[][] of the inputs, whose values lie between 0 and 1
---@param body fun(...: striate.Tensor): any
local function program(name, kind, dtype, shapes, body)
  jobs[#jobs + 1] = {
    name = name, kind = kind, rtol = dtype == "float32" and 1e-3 or 1e-6, atol = dtype == "float32" and 1e-4 or 1e-8,
    inputs = function()
      local rng, inputs = st.random(1), {}
      for i, shape in ipairs(shapes) do inputs[i] = rng:uniform(shape, dtype) end
      return inputs
    end,
    prepare = function(a, b, c, d)
      return function() return body(a, b, c, d) end
    end,
  }
end

local INNER, BEFORE, AFTER = {2, -2}, {1, -3}, {3, -1}

program("Jacobi's stencil, 350², 20 steps", "jacobi", "float64", {{350, 350}}, function(start)
  local u = start:copy()
  for _ = 1, 20 do
    u[{INNER, INNER}] = 0.2 * (u[{INNER, INNER}] + u[{INNER, BEFORE}] + u[{INNER, AFTER}]
      + u[{BEFORE, INNER}] + u[{AFTER, INNER}])
  end
  return u
end)

program("heat in a cube, 40³, 10 steps", "heat", "float64", {{40, 40, 40}}, function(start)
  local u = start:copy()
  for _ = 1, 10 do
    local centre = u[{INNER, INNER, INNER}]
    u[{INNER, INNER, INNER}] = centre
      + 0.125 * (u[{AFTER, INNER, INNER}] - 2 * centre + u[{BEFORE, INNER, INNER}])
      + 0.125 * (u[{INNER, AFTER, INNER}] - 2 * centre + u[{INNER, BEFORE, INNER}])
      + 0.125 * (u[{INNER, INNER, AFTER}] - 2 * centre + u[{INNER, INNER, BEFORE}])
  end
  return u
end)

program("the game of life, 256², 20 steps", "life", "float32", {{256, 256}}, function(noise)
  local cells = noise:lt(0.3):astype "uint8"
  for _ = 1, 20 do
    local columns = cells + cells:roll(1, 1) + cells:roll(-1, 1)
    local around = columns + columns:roll(1, 2) + columns:roll(-1, 2) - cells
    cells = around:eq(3):bor(cells:eq(1):band(around:eq(2))):astype "uint8"
  end
  return cells
end)

program("correlation of 2,000 × 120", "correlation", "float64", {{2000, 120}}, function(data)
  local centred = data - data:mean(1)
  local covariance = centred:transpose():matmul(centred) / (#data - 1)
  local deviation = covariance:diagonal():sqrt()
  return covariance / (deviation:unsqueeze(2) * deviation)
end)

program("k-means, 5,000 × 3 in 8 clusters, 5 steps", "k_means", "float64", {{5000, 3}}, function(points)
  local centres = points[{{1, 8}}]:copy()
  for _ = 1, 5 do
    local nearest = ((points:unsqueeze(2) - centres) ^ 2):sum(3):argmin(2)
    for k = 1, 8 do centres[k] = points[nearest:eq(k)]:mean(1) end
  end
  return centres
end)

program("200 bodies, 5 steps", "bodies", "float64", {{200, 3}, {200}}, function(position, mass)
  local velocity = position:zeros_like()
  for _ = 1, 5 do
    local apart = position:unsqueeze(1) - position:unsqueeze(2)
    local pull = ((apart ^ 2):sum(3) + 0.01) ^ -1.5 * mass
    velocity = velocity + 0.001 * (apart * pull:unsqueeze(3)):sum(2)
    position = position + 0.001 * velocity
  end
  return position
end)

program("Mandelbrot's set, 200 × 300, 30 steps", "mandelbrot", "float64", {{200, 1}, {300}}, function(down, across)
  local cx, cy = 3 * across - 2, 2 * down - 1
  local x, y, steps = st.zeros{200, 300}, st.zeros{200, 300}, st.zeros({200, 300}, "int64")
  for _ = 1, 30 do
    local inside = (x * x + y * y):lt(4)
    x, y = st.where(inside, x * x - y * y + cx, x), st.where(inside, 2 * x * y + cy, y)
    steps = steps + inside
  end
  return steps
end)

program("training a 64-128-10 network on 256 samples, 10 steps", "network", "float32",
  {{256, 64}, {256, 10}, {64, 128}, {128, 10}}, function(x, scores, first, second)
    local wanted = scores:eq(scores:max{axis = 2, keepdims = true}):astype "float32"
    local w1, w2 = (first - 0.5) * 0.2, (second - 0.5) * 0.2
    for _ = 1, 10 do
      local hidden = x:matmul(w1):maximum(0)
      local logits = hidden:matmul(w2)
      local powers = (logits - logits:max{axis = 2, keepdims = true}):exp()
      local miss = (powers / powers:sum{axis = 2, keepdims = true} - wanted) / #x
      local back = miss:matmul(w2:transpose()) * hidden:gt(0)
      w2 = w2 - 0.1 * hidden:transpose():matmul(miss)
      w1 = w1 - 0.1 * x:transpose():matmul(back)
    end
    return w2
  end)

program("shortest paths among 150 nodes", "shortest_paths", "float64", {{150, 150}}, function(lengths)
  for k = 1, #lengths do lengths = st.minimum(lengths, lengths[{{}, {k, k}}] + lengths[k]) end
  return lengths
end)

program("conjugate gradients, 300², 40 steps", "conjugate_gradients", "float64", {{300, 300}, {300}}, function(m, b)
  local a = m + m:transpose() + 30 * st.eye(#b)
  local x, residual, direction = b:zeros_like(), b, b
  local size = residual:dot(residual)
  for _ = 1, 40 do
    local image = a:matmul(direction)
    local step = size / direction:dot(image)
    x, residual = x + step * direction, residual - step * image
    local previous = size
    size = residual:dot(residual)
    direction = residual + size / previous * direction
  end
  return x
end)

program("distances on a sphere, 100,000 pairs", "arcs", "float64", {{100000}, {100000}, {100000}, {100000}},
  function(latitude1, longitude1, latitude2, longitude2)
    local h = ((latitude2 - latitude1) / 2):sin() ^ 2
      + latitude1:cos() * latitude2:cos() * ((longitude2 - longitude1) / 2):sin() ^ 2
    return 2 * st.atan2(h:sqrt(), (1 - h):sqrt())
  end)

program("a radial profile of 200,000 samples in 50 rings", "rings", "float64", {{200000}, {200000}},
  function(radius, values)
    local means, widest = st.zeros{50}, radius:max()
    for ring = 1, 50 do
      means[ring] = values[radius:ge(widest * (ring - 1) / 50):band(radius:lt(widest * ring / 50))]:mean()
    end
    return means
  end)

return jobs
