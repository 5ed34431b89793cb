---The functions of st.fft that list frequencies and put them in order.
---@type striate.Library
local library = ...
local st, check, define = library.st, library.check, library.define
local common = library.import "common" ---@type striate.Common

local scale_cycles = st.fuse(function(counts, first_negative, n, duration, wide, dtype)
  local cycles = first_negative and st.where(counts:lt(first_negative), counts, counts - n) or counts
  return common.in_dtype(cycles:astype(wide) / duration, dtype)
end, {static = {5, 6}})

---@param name string
---@param is_halved boolean Whether it lists only the frequencies that are not negative.
local function define_frequencies(name, is_halved)
  define{
    name = name, group = "fft", arguments = 1, settings = {"spacing", "dtype", "device"},
    body = function(n, settings)
      n = check.integer(n, "n")
      if n < 1 then library.raise("n must be 1 or more, got %s", n) end
      local spacing = settings.spacing == nil and 1 or check.finite(settings.spacing, "spacing")
      if spacing == 0 then library.raise("spacing must not be 0") end
      local half = library.round_down(n / 2)
      local on = {dtype = n < 2 ^ 31 and "int32" or "int64", device = settings.device}
      local counts = st.range(0, is_halved and half or n - 1, on)
      local dtype = common.wide_dtype(settings.dtype, counts)
      if common.kinds[dtype] ~= "float" then library.raise("the dtype must be a float's, got %s", dtype) end
      return scale_cycles(counts, not is_halved and n - half, n, n * spacing, common.wide_dtype(nil, counts), dtype)
    end,
  }
end

define_frequencies("fftfreq", false)
define_frequencies("rfftfreq", true)

---Rolls along several axes in one copy, of a part of a wrapped view. `t` must have room in its chain for that.
---@param t striate.Tensor
---@param axes integer[]
---@param direction integer
---@param out? striate.Tensor
---@return striate.Tensor
local function roll_together(t, axes, direction, out)
  local shape, widths, kept = t:shape(), {}, {}
  for axis = 1, #shape do widths[axis], kept[axis] = {0, 0}, {1, shape[axis]} end
  for i = 1, #axes do
    local length = shape[axes[i]]
    widths[axes[i]][1] = direction * library.round_down(length / 2) % length
  end
  return t:pad(widths, {mode = "wrap"})[kept]:copy{out = out}
end

---@param name string
---@param direction integer
local function define_shift(name, direction)
  define{
    name = name, group = "fft", arguments = 1, settings = {"axes", "out"},
    body = function(t, settings)
      local axes = check.axes(settings.axes, check.tensor(t, "the first argument"))
      if #axes == 0 then return t:copy() end
      if #axes > 1 and not library.is_traced(t) and t:size() > 0 and t:strides() then
        return roll_together(t, axes, direction, settings.out)
      end
      for i = 1, #axes do
        local half = library.round_down(t:size(axes[i]) / 2)
        t = t:roll(direction * half, {axis = axes[i], out = i == #axes and settings.out or nil})
      end
      return t
    end,
  }
end

define_shift("fftshift", 1)
define_shift("ifftshift", -1)
