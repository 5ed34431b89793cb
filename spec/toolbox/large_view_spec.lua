-- Operations on views that are too large to copy. Each runs under a memory limit, and is compared
-- with the same operation on a dense copy.
local st = require "striate"
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"

local KB, MB = 1024, 1024 * 1024

devices.describe_each("a large view", function(device)
  local function random(shape, dtype, high)
    return st.random(#shape):integers(0, high or 100, shape):astype(dtype):to(device)
  end

  -- A card is given larger parts than these limits allow.
  local has_small_parts = device == "cpu" or st.devices()[tonumber(device:match "%d+")].type == "cpu"

  -- A device builds kernels for each case, which takes seconds.
  local slow = device == "cpu" and "" or " #slow"

  local function check(bytes, view, body)
    local expected = {body(view:to "cpu":copy(), "cpu")}
    local actual = helpers.within_memory(has_small_parts and bytes or 1024 * MB, function()
      return {body(view, device)}
    end)
    for i, wanted in ipairs(expected) do assert.is_true(st.equal(wanted, actual[i]:to "cpu")) end
  end

  local function crop_of(pictures)
    return pictures[{{}, {2, 7}, {3, 6}}]
  end

  describe("gives and takes a few elements with no copy", function()
    local pictures = random({2000, 8, 8, 3}, "int32", 1e6)
    local views = {
      crop = crop_of(pictures),
      ["flipped crop"] = crop_of(pictures):flip(1):flip(4),
      transpose = pictures:permute{1, 4, 3, 2},
      padded = pictures:pad({{1, 1}, {2, 0}, {0, 1}, {0, 0}}, {value = 7}),
      merged = crop_of(pictures):merge(2, 3),
    }

    for name, view in pairs(views) do
      it("of a " .. name .. " view by take" .. (name == "crop" and "" or slow), function()
        check(40 * KB, view, function(t) return t:take{{5, -1, 5}, {1, 1999, -700}} end)
        for _, axis in ipairs{2, -1} do
          check(40 * KB, view:transpose(1, axis), function(t) return t:take({9, -2}, {axis = axis}) end)
        end
        check(40 * KB, view, function(t, on) return t:lookup(st.tensor({0, 255}, "uint8"):to(on)) end)
        helpers.raises(function() view:take{1, 3000} end, "index 3000 is out of range for axis 1")
      end)

      it("of a " .. name .. " view by a mask" .. slow, function()
        for ndim = 1, 3 do
          local shape = {}
          for axis = 1, ndim do shape[axis] = view:shape()[axis] end
          local mask = st.zeros(shape, "bool")
          mask:flatten():put({2, 1500, -1}, true)
          local masks = {cpu = mask, [device] = mask:to(device)}
          check(40 * KB, view, function(t, on) return t[masks[on]] end)
        end
      end)
    end

    it("by put, with repeated indices in their order" .. slow, function()
      local picks, mask = {7, -1, 7, 300}, st.zeros({2000, 6}, "bool")
      mask:flatten():put({3, 9000}, true)
      local function write(t, on)
        t:put(picks, st.range(1, 4 * 72, "int32"):reshape{4, 6, 4, 3}:to(on))
        t:flip(2):put(picks, 5, {combine = "+"})
        t:transpose(1, 3):put(picks, st.tensor({1, 2, 3}, "int32"):to(on), {axis = 3, combine = "*"})
        t[mask:to(on)] = st.range(1, 24, "int32"):reshape{2, 4, 3}:to(on)
      end
      local expected, actual = pictures:to "cpu":copy(), pictures:copy()
      local dense = crop_of(expected):copy()
      write(dense, "cpu")
      crop_of(expected):assign(dense)
      helpers.within_memory(60 * KB, function() write(crop_of(actual), device) end)
      assert.tensor_equal(expected, actual)
    end)

    it("by searchsorted, in any dtype" .. slow, function()
      local columns = st.range(0, 799999, "int32"):idiv(50):reshape{400000, 2}:to(device)
      local column, reals = columns:select(2, 1), columns:astype "float32"
      reals[{{-3, -1}}] = 0 / 0
      local sought = {
        [column] = st.tensor({-1, 0, 777, 15999, 16000}, "int32"),
        [column:astype "int16"] = st.tensor{-70000, 5, 70000},
        [column:flip(1):copy():flip(1)] = st.tensor({9}, "int32"),
        [column:pad({{2, 0}}, {value = -4})] = st.tensor({-4, 0, 31}, "int32"),
        [reals:select(2, 2):pad{{1, 0}}] = st.tensor({-1, 2.5, 3, 0 / 0, 1 / 0}, "float32"),
      }
      for sorted, values in pairs(sought) do
        check(4 * KB, sorted, function(t, on)
          return t:searchsorted(values:to(on)), t:searchsorted(values:to(on), {side = "right"})
        end)
      end
    end)
  end)

  describe("is copied in parts" .. slow, function()
    local signal = random({70000}, "float32", 9)
    local windows = signal:unfold(1, 64) -- 18 MB as a copy

    it("by matmul, along any axis", function()
      local weights = st.range(1, 128, "float32"):reshape{64, 2} % 5
      check(6 * MB, windows, function(t, on) return t:matmul(weights:select(2, 1):to(on)) end)
      check(6 * MB, windows:transpose(), function(t, on) return weights:transpose():to(on):matmul(t) end)
      check(6 * MB, windows:transpose(), function(t, on) return t:matmul(signal:narrow(1, 1, #windows):to(on)) end)
      check(10 * MB, windows, function(t) return t:transpose():narrow(1, 1, 20):matmul(t) end)
      check(6 * MB, signal:unfold(1, 200, 100):unfold(2, 50), function(t, on)
        return t:matmul(signal:narrow(1, 1, 50):to(on))
      end)
    end)

    it("by conv2d, by images and by bands of rows", function()
      local weights, bias = random({2, 3, 3, 3}, "float32", 5), random({2}, "float32")
      for _, shape in ipairs{{200, 3, 80, 80}, {3, 1500, 900}} do
        check(8 * MB, random(shape, "uint8"), function(t, on)
          return t:conv2d(weights:to(on), {stride = {5, 7}, padding = {9, 1}, dilation = 2, bias = bias:to(on)})
        end)
      end
    end)

    it("by resize, which reads only the pixels that it blends", function()
      local picture = random({1500, 1000, 3}, "float32"):pad({{1, 1}, {1, 1}, {0, 0}}, {mode = "edge"})
      for _, mode in ipairs{"linear", "nearest"} do
        check(3 * MB, picture, function(t) return t:resize({33, 47}, {mode = mode}) end)
        check(3 * MB, picture, function(t) return t:resize({1400, 9}, {mode = mode}) end)
      end
    end)

    it("by topk, also along a single line", function()
      check(7 * MB, windows, function(t) return t:topk(2) end)
      local bytes = random({3, 1500000}, "uint8", 255)
      check(7 * MB, bytes:flatten():flip(1), function(t) return t:topk(40) end)
      check(7 * MB, bytes:transpose(), function(t) return t:topk(40, {axis = 1}) end)
    end)

    it("by sort, median and quantile", function()
      check(28 * MB, windows:transpose(), function(t) return t:sort{axis = 1} end)
      check(10 * MB, windows, function(t) return t:median(2) end)
      check(12 * MB, windows:unfold(1, 2, 2):transpose(1, 2), function(t)
        return t:quantile({0, 0.5}, {axis = {1, 3}})
      end)
    end)

    it("by histograms", function()
      local padded = (signal + 1):astype "int32":unfold(1, 64):pad({{1, 1}, {1, 1}}, {value = 3})
      check(6 * MB, padded, function(t, on)
        local counters = st.distribution(5, 0, 12, {device = on}):compute(t):accumulate(t)
        return counters:counts(), t:bincount(), (t:unsqueeze(1):broadcast_to{3, #t, 66}:histogram())
      end)
    end)

    if device == "cpu" then
      it("by bincount", function()
        local bins = (signal + 1):astype "int32":unfold(1, 64)
        check(7 * MB, bins, function(t) return t:bincount(), t:bincount{weights = windows} end)
      end)

      it("by sample and warp, at a few places", function()
        for _, dtype in ipairs{"uint8", "float64"} do
          local planes = random({5, 300, 400}, dtype)
          local rows, columns = st.tensor{-3, 1.25, 150.5, 300, 299.75}, st.tensor{2, 0.5, 200.25, 401, 300}
          for _, picture in ipairs{planes:permute{2, 3, 1}, planes[2]:flip(2), planes[3]:transpose()} do
            for _, mode in ipairs{"nearest", "linear", "cubic"} do
              check(40 * KB, picture, function(t)
                return st.image.sample(t, rows, columns, {mode = mode, value = 7}),
                  st.image.warp(t, {{1, 0.25, -9.5}, {-0.25, 1, 2}}, {20, 30}, {mode = mode, border = "edge"})
              end)
            end
          end
        end
      end)

      it("by interp, at a few places", function()
        local columns = st.range(1, 200000, "float32"):square():reshape{100000, 2}
        for _, view in ipairs{columns, columns:astype "int64"} do
          local x = st.tensor{-1, 1, 30.5, 1e9, 1e12}
          check(40 * KB, view, function(t) return st.interp(x, t:select(2, 1), t:select(2, 2)) end)
          local many = st.interp(x:broadcast_to{10000, 5}, view:select(2, 1), view:select(2, 2))
          assert.tensor_equal(many[1], st.interp(x, view:select(2, 1), view:select(2, 2)))
        end
      end)

      it("by save", function()
        helpers.with_folder(function(folder)
          helpers.within_memory(6 * MB, function() st.save(folder .. "/windows.npy", windows) end)
          assert.tensor_equal(windows, st.load(folder .. "/windows.npy"))
        end)
      end)
    end
  end)
end)
