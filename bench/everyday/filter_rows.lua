-- The rows for the neighbourhood functions of st.image. rows.lua explains their form. At the larger size, `photo` and
-- `grey_photo` are 1080 × 1920.
local U8 = "uint8"

---@type bench.Row[]
return {
  {U8, "st.image.integral(grey_photo, 'int32')", cv = "cv2.integral(grey_photo)[1:, 1:]"},
}
