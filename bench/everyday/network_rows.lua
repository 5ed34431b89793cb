-- The rows for st.nn and for grouped convolutions. rows.lua explains their form. At the larger size, `stem` is what
-- ResNet pools first, `expanded` and `deep` are early and late layers of MobileNet, and the others are those of BERT on
-- 512 tokens.
local F32 = "float32"

---@type bench.Row[]
return {
  {F32, "st.nn.max_pool2d(stem, 2)", torch = "F.max_pool2d(stem, 2)"},
  {F32, "st.nn.max_pool2d(stem, 3, {stride = 2, padding = 1})", torch = "F.max_pool2d(stem, 3, 2, 1)"},
  {F32, "st.nn.avg_pool2d(stem, 2)", torch = "F.avg_pool2d(stem, 2)"},
  {F32, "st.nn.avg_pool2d(expanded, 3, {stride = 1, padding = 1})", torch = "F.avg_pool2d(expanded, 3, 1, 1)"},
  {F32, "st.nn.avg_pool2d(deep, 7)", torch = "F.avg_pool2d(deep, 7)"},
  {F32, "st.nn.layer_norm(tokens, {weight = gains, bias = gains})", atol = 1e-5,
    torch = "F.layer_norm(tokens, gains.shape, gains, gains)"},
  {F32, "st.nn.log_softmax(tokens)", torch = "F.log_softmax(tokens, -1)"},
  {F32, "st.nn.gelu(hidden)", torch = "F.gelu(hidden)", atol = 1e-5},
  {F32, "st.nn.attention(queries, keys, mixed)", torch = "F.scaled_dot_product_attention(queries, keys, mixed)"},
  {F32, "st.nn.attention(queries, keys, mixed, {causal = true})",
    torch = "F.scaled_dot_product_attention(queries, keys, mixed, is_causal=True)"},
  {F32, "st.nn.attention(query, keys, mixed)", torch = "F.scaled_dot_product_attention(query, keys, mixed)"},
  {F32, "expanded:conv2d(own_filters, {groups = #own_filters, padding = 'same'})",
    torch = "F.conv2d(expanded, own_filters, groups=len(own_filters), padding=1)"},
  {F32, "expanded:conv2d(own_filters, {groups = #own_filters, padding = 1, stride = 2})",
    torch = "F.conv2d(expanded, own_filters, groups=len(own_filters), padding=1, stride=2)"},
  {F32, "deep:conv2d(deep_filters, {groups = #deep_filters, padding = 2})",
    torch = "F.conv2d(deep, deep_filters, groups=len(deep_filters), padding=2)"},
  {F32, "expanded:conv2d(group_filters, {groups = #group_filters / 4, padding = 1})",
    torch = "F.conv2d(expanded, group_filters, groups=len(group_filters) // 4, padding=1)"},
}
