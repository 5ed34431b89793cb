require "striate.assertions"
local counting = require "spec.support.counting"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"
local st = require "striate"

local function model(image)
  local values, counts = counting.values_of(image), {}
  for _, value in ipairs(values) do counts[value] = (counts[value] or 0) + 1 end
  local cumulative, total, first = {}, 0, nil
  for value = 0, 255 do
    total, first = total + (counts[value] or 0), first or counts[value]
    cumulative[value] = total
  end
  for i, value in ipairs(values) do
    local spread = total - first
    if spread > 0 then values[i] = math.floor((510 * (cumulative[value] - first) + spread) / (2 * spread)) end
  end
  return st.tensor(values, "uint8"):reshape(image:shape())
end

devices.describe_each("equalize", function(device)
  local image = counting.matrix(130, 150, 60, 170, "uint8")

  local function bytes(values)
    return st.tensor(values, "uint8"):to(device)
  end

  it("spreads the values from 0 to 255, and rounds ties up", function()
    local result = bytes{{10, 20, 30}}:equalize()
    assert.tensor_equal(st.tensor({{0, 128, 255}}, "uint8"), result)
    assert.equal(device, result:device())
  end)

  it("leaves a constant or empty image as it is", function()
    assert.tensor_equal({9, 9, 9}, st.equalize(bytes{9, 9, 9}))
    assert.same({0}, st.equalize(bytes{}):shape())
  end)

  for name, view in pairs(counting.views) do
    it("takes a view: " .. name, function()
      assert.tensor_equal(model(view(image)), st.equalize(view(image:to(device))))
    end)
  end

  it("writes to an out of any layout, or over its input, with no copy", function()
    local expected, source = model(image), image:copy():to(device)
    local pixels = st.zeros({130, 150, 3}, "uint8"):to(device)
    local turned = st.zeros({150, 130}, "uint8"):to(device):transpose():flip(2)
    local green = pixels:select(3, 2)
    helpers.within_memory(device == "cpu" and 0 or 2048, function()
      for _, out in ipairs{turned, green, source} do
        assert.equal(out, st.equalize(source, {out = out}))
      end
    end)
    for _, out in ipairs{turned, green, source} do assert.tensor_equal(expected, out) end
    assert.equal(expected:sum(), pixels:to "cpu":sum())
  end)

  it("reads all its input before it writes an out that overlaps it", function()
    local values = bytes{1, 2, 3, 4}
    st.equalize(values, {out = values:flip(1)})
    assert.tensor_equal({255, 170, 85, 0}, values)
  end)

  it("converts and broadcasts into out", function()
    local out = st.zeros({2, 2}, "float32"):to(device)
    assert.tensor_equal({{0, 255}, {0, 255}}, st.equalize(bytes{3, 4}, {out = out}))
  end)

  it("refuses another dtype, and an out that does not fit", function()
    helpers.raises(function() st.equalize(st.zeros({2}, "int8"):to(device)) end,
      "equalize: the tensor must be uint8, got int8")
    helpers.raises(function() st.equalize(bytes{1, 2}, {out = bytes{1, 2, 3}}) end, "{2}", "{3}")
  end)
end)

describe("equalize on the CPU", function()
  it("gives the same image with any number of threads #threads", function()
    local tile = counting.matrix(20, 1000, 60, 170, "uint8")
    local image = tile:broadcast_to{60, 20, 1000}:copy()
    for _, threads in ipairs{1, 4} do
      assert.tensor_equal(model(tile):broadcast_to{60, 20, 1000},
        helpers.with_threads(threads, function() return st.equalize(image) end))
    end
  end)
end)

devices.describe_device("equalize", function(device)
  it("takes dense and strided images #oclgrind", function()
    local image = counting.matrix(30, 70, 60, 170, "uint8")
    for _, name in ipairs{"whole", "stepped", "cropped"} do
      local view = counting.views[name]
      assert.tensor_equal(model(view(image)), st.equalize(view(image:to(device))))
    end
  end)

  it("takes 128 pixels, which fill the eight lanes of llvmpipe", function()
    local image = counting.matrix(8, 16, 60, 170, "uint8")
    assert.tensor_equal(model(image), st.equalize(image:to(device)))
  end)
end)
