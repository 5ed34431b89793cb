-- What holds for every filter of st.image: views, `out`, threads, limits, st.fuse and devices.
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"
local support = require "spec.image.filter_support"
local image, noise = st.image, support.noise

local CROSS = {{false, true, false}, {true, true, true}, {false, true, false}}

-- Each has a function's name and its arguments after the picture. Those that say `is_fused` share a pass with math.
local CALLS = {
  {"filter", {{0.1, 0, 0.3}, {-0.2, 0.5, 0.3}}, is_fused = true},
  {"filter", st.eye(6):totable()},
  {"filter_separable", {0.3, 0.7}, {0.1, 0.6, 0.3}, is_fused = true},
  {"gaussian", 1.2, is_fused = true},
  {"gaussian", 3},
  {"box", {3, 6}, is_fused = true},
  {"box", 9},
  {"integral"},
  {"erode", {3, 4}, is_fused = true},
  {"dilate", CROSS, is_fused = true},
  {"dilate", 9},
  {"open", 2, is_fused = true},
  {"close", CROSS, is_fused = true},
  {"median", 3},
  {"median", 13},
  {"canny", 100, 200},
}

local function each_call(visit)
  for _, call in ipairs(CALLS) do
    local ok, failure = pcall(visit, function(picture, settings)
      local arguments = {table.unpack(call, 2)}
      arguments[#arguments + 1] = settings
      return image[call[1]](picture, table.unpack(arguments))
    end, call)
    assert(ok, ("%s: %s"):format(call[1], tostring(failure)))
  end
end

describe("the filters of st.image", function()
  it("are also a module", function()
    assert.equal(image, require "striate.image")
  end)

  it("read any view", function()
    local whole = noise(1, {14, 16, 3}, "uint8")
    each_call(function(filter)
      for _, view in ipairs{
        whole[{{3, 12}, {2, 14}}], whole:flip(1), whole:flip(2), whole:select(3, 2), whole:permute{2, 1, 3},
        whole:pad(1), whole[1]:broadcast_to{5, 16, 3},
      } do
        assert.tensor_equal(filter(view:copy()), filter(view))
      end
    end)
  end)

  it("write to an out that is strided, wider, or the picture itself", function()
    each_call(function(filter)
      local picture = noise(1, {9, 300}, "float32")
      local expected = filter(picture)
      local out = st.zeros{300, 9}:transpose()
      assert.equal(out, filter(picture, {out = out}))
      assert.tensor_equal(expected:astype "float64", out)
      assert.tensor_equal(expected:astype "float32", filter(picture, {out = picture}))
      helpers.raises(function() filter(picture, {out = st.zeros{9, 3}}) end, "{9, 3}")
    end)
  end)

  it("give an empty result for an empty picture", function()
    each_call(function(filter)
      for _, shape in ipairs{{0, 4}, {3, 0}} do
        assert.same(shape, filter(st.zeros(shape)):shape())
        assert.same(shape, st.fuse(function(x) return filter(x) end)(st.zeros(shape)):shape())
      end
    end)
  end)

  it("refuse what is no picture, and an unknown border or a complex dtype", function()
    each_call(function(filter, call)
      helpers.raises(function() filter(st.ones{3}) end, call[1] .. ": the picture must be rows x columns", "{3}")
      helpers.raises(function() filter{{1}} end, "the picture must be a tensor")
      helpers.raises(function() filter(st.ones({3, 3}, "complex64")) end, "the picture must be real")
    end)
    helpers.raises(function() image.box(st.ones{3, 3}, 3, {border = "mirror"}) end, "border must be", "'mirror'")
    helpers.raises(function() image.box(st.ones{3, 3}, 3, "complex64") end, "the dtype must be real")
  end)

  it("give the same bits on any number of threads #threads", function()
    local bytes, floats = noise(1, {170, 400}, "uint8"), noise(1, {170, 400}, "float32")
    each_call(function(filter, call)
      local picture = call[1] == "median" and bytes or floats
      local function run() return filter(picture) end
      assert.tensor_equal(helpers.with_threads(1, run), helpers.with_threads(3, run))
    end)
  end)

  it("count their workspace toward the memory limit, and give it back", function()
    local picture = st.ones({4, 4}, "uint8")
    helpers.within_memory(100000, function()
      local used = st.memory().used
      helpers.raises(function() image.box(picture, 100001) end, "not enough memory")
      collectgarbage()
      assert.equal(used, st.memory().used)
    end)
  end)

  it("give the same bits inside st.fuse, where small windows share a pass", function()
    each_call(function(filter, call)
      local function steps(x) return filter(x * 2) * 3 end
      local fused = st.fuse(steps)
      for _, picture in ipairs{
        noise(1, {20, 50}, "float32"), noise(1, {2, 30, 3}, "uint8"), noise(1, {9, 8}, "bool"),
        noise(1, {1, 9, 3}, "float32") / 7, noise(1, {30, 1}, "float64") / 7,
      } do
        assert.tensor_equal(steps(picture), fused(picture))
      end
      assert.equal(call.is_fused or false, #st.explain(fused, st.empty({500, 600}, "float32")) == 1)
    end)
    local function strength(x) return st.hypot(image.sobel(x)) end
    local picture = noise(1, {30, 40}, "uint8")
    assert.tensor_equal(strength(picture), st.fuse(strength)(picture))
  end)
end)

devices.describe_device("the filters of st.image", function(device)
  local function check(is_wanted)
    each_call(function(filter, call)
      if not is_wanted(call) then return end
      devices.assert_agrees(device, {atol = 1e-3}, filter, noise(1, {5, 12, 3}, "float32"))
      assert.same({0, 3}, filter(st.zeros({0, 3}, {dtype = "float32", device = device})):shape())
    end)
  end

  it("blur there", function()
    check(function(call) return call[2] == 1.2 end)
  end)

  it("run there #slow", function()
    check(function(call) return call[1] ~= "median" and call[1] ~= "canny" end)
    devices.assert_agrees(device, nil, function(x) return image.box(x, 3), image.erode(x, CROSS), image.sobel(x) end,
      noise(1, {6, 7}, "uint8"))
  end)

  it("say that medians and edges need the CPU", function()
    local picture = st.zeros({3, 3}, {dtype = "uint8", device = device})
    helpers.raises(function() image.median(picture, 3) end, "not available on " .. device, 'to("cpu")')
    helpers.raises(function() image.canny(picture, 1, 2) end, "not available on " .. device)
  end)
end)
