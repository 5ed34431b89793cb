---The functions of st.packet that count elements.
---@type striate.Library
local library = ...
local packet, check, define = library.st.packet, library.check, library.define

---The number of elements that fill one unit of an architecture's alignment.
---@param dtype any
---@param arch any
---@return integer
local function aligned_elements(dtype, arch)
  local itemsize = library.itemsize(dtype)
  return library.round_down(packet.align_bytes(arch) / itemsize)
end

define{
  name = "lanes", group = "packet", arguments = 2,
  body = function(dtype, arch)
    local elements = aligned_elements(dtype, arch)
    return (arch or packet.arch()) == "plain" and 1 or elements
  end,
}

define{
  name = "lower_align", group = "packet", arguments = 3,
  body = function(count, dtype, arch)
    count = check.count(count, "the count")
    return count - count % aligned_elements(dtype, arch)
  end,
}

define{
  name = "upper_align", group = "packet", arguments = 3,
  body = function(count, dtype, arch)
    count = check.count(count, "the count")
    local aligned = count + -count % aligned_elements(dtype, arch)
    if aligned < count then library.raise("%s overflows when it is rounded up", count) end
    return aligned
  end,
}
