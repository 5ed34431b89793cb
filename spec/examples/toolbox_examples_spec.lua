local st = require "striate"
require "striate.assertions"
local devices = require "spec.support.devices"
local helpers = require "spec.support.helpers"

local function run(script, ...)
  return helpers.shell(("%s examples/%s %s"):format(helpers.lua, script, table.concat({...}, " ")))
end

describe("examples/terrain.lua", function()
  it("draws the same map for a seed, with the share of sea that it asks for", function()
    helpers.with_folder(function(folder)
      local function draw(seed)
        local ok, output = run("terrain.lua", helpers.quote(folder .. "/map.png"), seed, 60)
        assert(ok, output)
        assert.matches("55% land", output, 1, true)
        return st.load(folder .. "/map.png")
      end
      local map = draw(1)
      assert.same({60, 60, 3}, map:shape())
      local is_blue = map:select(3, 3):gt(map:select(3, 2) * 1.1)
      assert.near(0.45, is_blue:mean(), 0.01)
      assert.tensor_equal(map, draw(1))
      assert.is_false(st.equal(map, draw(2)))
    end)
  end)
end)

describe("examples/embed_text.lua", function()
  local FEATURES, HEADS, LAYERS = 6, 2, 2

  local function random_model()
    local rng, weights = st.random(1), {}
    local function add(name, rows, columns)
      weights[name .. ".weight"] = rng:normal({rows, columns}, {std = 0.7})
      weights[name .. ".bias"] = rng:normal({rows}, {std = 0.2})
    end
    for _, kind in ipairs{"word", "position", "token_type"} do
      add(("embeddings.%s_embeddings"):format(kind), 9, FEATURES)
    end
    add("embeddings.LayerNorm", FEATURES)
    for layer = 0, LAYERS - 1 do
      local name = ("encoder.layer.%d."):format(layer)
      for _, part in ipairs{"self.query", "self.key", "self.value", "output.dense"} do
        add(name .. "attention." .. part, FEATURES, FEATURES)
      end
      add(name .. "intermediate.dense", 10, FEATURES)
      add(name .. "output.dense", FEATURES, 10)
      add(name .. "attention.output.LayerNorm", FEATURES)
      add(name .. "output.LayerNorm", FEATURES)
    end
    return weights
  end

  -- The same network, one token and one head at a time, from sums alone.
  local function embed(weights, ids)
    local function affine(name, scale)
      return scale(weights[name .. ".weight"]) + weights[name .. ".bias"]
    end
    local function linear(x, name) return affine(name, function(w) return (w * x):sum(2) end) end
    local function norm(x, name)
      return affine(name .. ".LayerNorm", function(w) return w * (x - x:mean()) / x:std() end)
    end
    local function attend(tokens, x, name)
      local mixed, width = st.zeros{FEATURES}, math.floor(FEATURES / HEADS)
      for first = 1, FEATURES, width do
        local function part(t, kind) return linear(t, name .. kind):narrow(1, first, width) end
        local total, sum = 0, 0
        for _, other in ipairs(tokens) do
          local power = math.exp((part(x, "query") * part(other, "key")):sum() / width ^ 0.5)
          total, sum = total + power, sum + power * part(other, "value")
        end
        mixed:narrow(1, first, width):assign(sum / total)
      end
      return mixed
    end
    local function rows(kind) return weights[("embeddings.%s_embeddings.weight"):format(kind)] end
    local tokens = {}
    for i, id in ipairs(ids) do
      local sum = rows "word"[id + 1] + rows "position"[i] + rows "token_type"[1]
      tokens[i] = norm(sum, "embeddings")
    end
    for layer = 0, LAYERS - 1 do
      local name, before = ("encoder.layer.%d."):format(layer), {table.unpack(tokens)}
      for i, x in ipairs(before) do
        local mixed = attend(before, x, name .. "attention.self.")
        x = norm(x + linear(mixed, name .. "attention.output.dense"), name .. "attention.output")
        local inner = linear(x, name .. "intermediate.dense")
        inner = inner * ((inner / 2 ^ 0.5):erf() + 1) / 2
        tokens[i] = norm(x + linear(inner, name .. "output.dense"), name .. "output")
      end
    end
    return st.stack(tokens):mean(1)
  end

  local function printed_values(...)
    local ok, output = run("embed_text.lua", ...)
    assert(ok, output)
    local values = {}
    for line in output:gmatch "%S+" do values[#values + 1] = tonumber(line) end
    return st.tensor(values)
  end

  it("prints only its usage when arguments are missing or are not integers", function()
    for _, arguments in ipairs{"", "model", "model 2", "model two 1", "model 2 1 1.5",
      "--device", "--device cpu model 2"} do
      local ok, output = run("embed_text.lua", arguments)
      assert.is_false(ok)
      assert.equal("usage: embed_text.lua [--device DEVICE] MODEL.safetensors HEADS ID...\n", output)
    end
  end)

  it("agrees with a token-by-token model, and names an id beyond the vocabulary", function()
    helpers.with_folder(function(folder)
      local weights, ids, path = random_model(), {3, 0, 8, 3}, folder .. "/model.safetensors"
      st.save(path, weights)
      assert.tensor_close(embed(weights, ids),
        printed_values(helpers.quote(path), HEADS, table.concat(ids, " ")), {rtol = 1e-7})
      local ok, output = run("embed_text.lua", helpers.quote(path), HEADS, 9)
      assert.is_false(ok)
      assert.matches("value 9 is out of range", output)
    end)
  end)

  devices.describe_device("in float32", function(device)
    it("agrees with that model too", function()
      helpers.with_folder(function(folder)
        local weights, narrow, ids = random_model(), {}, {3, 0, 8, 3}
        for name, tensor in pairs(weights) do narrow[name] = tensor:astype "float32" end
        local path = folder .. "/model.safetensors"
        st.save(path, narrow)
        assert.tensor_close(embed(weights, ids),
          printed_values("--device", device, helpers.quote(path), HEADS, table.concat(ids, " ")),
          {atol = 1e-5})
      end)
    end)

    it("downloads only the check of the ids, and the result", function()
      helpers.with_folder(function(folder)
        local weights, path = random_model(), folder .. "/model.safetensors"
        for name, tensor in pairs(weights) do weights[name] = tensor:astype "float32" end
        st.save(path, weights)
        local layer = helpers.build .. "/opencl_layer.so"
        local ok, output = helpers.run_lua(([[
          local layer = assert(package.loadlib(%q, "luaopen_layer"))()
          arg = {"--device", %q, %q, %d, 3, 0, 8, 3}
          dofile "examples/embed_text.lua"
          print("downloads: " .. select(3, layer.transfers()))
        ]]):format(layer, device, path, HEADS), "OPENCL_LAYERS=" .. helpers.quote(layer))
        assert(ok, output)
        assert.equal("2", output:match "downloads: (%d+)")
      end)
    end)
  end)
end)
