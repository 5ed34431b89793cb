-- The rows for the filters of st.image. rows.lua explains their form. At the larger size, `photo` and `grey_photo` are
-- 1080 × 1920.
local U8, IMAGES = "uint8", "uint8 float32"

---A row whose results may be a level apart.
---@param dtypes string
---@param call string
---@param peer string
---@return bench.Row
local function close(dtypes, call, peer)
  return {dtypes, "st.image." .. call, cv = "cv2." .. peer, atol = 1}
end

---@param dtypes string
---@param call string
---@param peer string
---@return bench.Row
local function same(dtypes, call, peer)
  return {dtypes, "st.image." .. call, cv = "cv2." .. peer}
end

---@param side integer
---@return string
local function square(side)
  return ("cv2.getStructuringElement(cv2.MORPH_RECT, (%d, %d))"):format(side, side)
end

---@type bench.Row[]
return {
  close(IMAGES, "filter(grey_photo, weights3)", "filter2D(grey_photo, -1, weights3)"),
  close(U8, "filter(photo, weights7)", "filter2D(photo, -1, weights7)"),
  close(IMAGES, "filter_separable(grey_photo, taps, taps)", "sepFilter2D(grey_photo, -1, taps, taps)"),
  close(IMAGES, "gaussian(grey_photo, 1)", "GaussianBlur(grey_photo, (7, 7), 1)"),
  close(IMAGES, "gaussian(photo, 2)", "GaussianBlur(photo, (13, 13), 2)"),
  close(IMAGES, "box(grey_photo, 3)", "blur(grey_photo, (3, 3))"),
  close(U8, "box(photo, 5)", "blur(photo, (5, 5))"),
  close(IMAGES, "box(grey_photo, 31)", "blur(grey_photo, (31, 31))"),
  {IMAGES, "select(2, st.image.sobel(grey_photo))", atol = 1e-3,
    cv = "(cv2.Sobel(grey_photo, cv2.CV_32F, 0, 1), cv2.Sobel(grey_photo, cv2.CV_32F, 1, 0))[1]"},
  same(U8, "integral(grey_photo, 'int32')", "integral(grey_photo)[1:, 1:]"),
  same(IMAGES, "integral(grey_photo, 'float64')", "integral(grey_photo, sdepth=cv2.CV_64F)[1:, 1:]"),
  same(IMAGES, "median(grey_photo, 3)", "medianBlur(grey_photo, 3)"),
  same(IMAGES, "median(photo, 5)", "medianBlur(photo, 5)"),
  same(U8, "median(grey_photo, 21)", "medianBlur(grey_photo, 21)"),
  same(IMAGES, "erode(grey_photo, 3)", "erode(grey_photo, None)"),
  same(U8, "dilate(photo, 5)", "dilate(photo, " .. square(5) .. ")"),
  same(IMAGES, "dilate(grey_photo, 31)", "dilate(grey_photo, " .. square(31) .. ")"),
  same(U8, "dilate(grey_photo, disc)", "dilate(grey_photo, disc.view(np.uint8))"),
  same(U8, "open(grey_photo, 5)", "morphologyEx(grey_photo, cv2.MORPH_OPEN, " .. square(5) .. ")"),
  same(U8, "close(grey_photo, disc)", "morphologyEx(grey_photo, cv2.MORPH_CLOSE, disc.view(np.uint8))"),
  same(U8, "canny(grey_photo, 50, 150)", "Canny(grey_photo, 50, 150)"),
  same(U8, "canny(photo, 25, 50)", "Canny(photo, 25, 50)"),
}
