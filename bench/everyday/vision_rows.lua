-- The rows for resizing, warping, converting and measuring pictures. rows.lua explains their form. At the larger size,
-- `photo` and `grey_photo` are 1080 × 1920.
local U8, F32, IMAGES = "uint8", "float32", "uint8 float32"

---@param dtypes string
---@param call string
---@param peer string
---@param atol? number One level by default.
---@return bench.Row
local function close(dtypes, call, peer, atol)
  return {dtypes, "st.image." .. call, cv = "cv2." .. peer, atol = atol or 1}
end

---@param picture string
---@param height string
---@param width string
---@return bench.Row
local function by_area(picture, height, width)
  return {IMAGES, ("%s:resize({%s, %s}, {mode = 'area'})"):format(picture, height, width), atol = 1,
    cv = ("cv2.resize(%s, (int(%s), int(%s)), interpolation=cv2.INTER_AREA)"):format(picture,
      width:gsub(":size%(2%)", ".shape[1]"), height:gsub(":size%(1%)", ".shape[0]"))}
end

---OpenCV's cubic and Lanczos kernels are others, and do not smooth. PyTorch's are Pillow's.
---@param mode string
---@param height string
---@param width string
---@return bench.Row
local function smoothly(mode, height, width)
  return {IMAGES, ("photo:resize({%s, %s}, {mode = '%s'})"):format(height, width, mode), atol = 2,
    torch = ("F.interpolate(photo.permute(2, 0, 1)[None], (int(%s), int(%s)), mode='%s', antialias=True)[0]"
      .. ".permute(1, 2, 0)"):format(height, width, mode == "cubic" and "bicubic" or mode)}
end

---@param picture string
---@param mode string
---@param atol? number
---@return bench.Row
local function turned(picture, mode, atol)
  return close(IMAGES, ("rotate(%s, 17, {mode = '%s'})"):format(picture, mode), (
    "warpAffine(P, cv2.getRotationMatrix2D((P.shape[1] / 2 - 0.5, P.shape[0] / 2 - 0.5), 17, 1), P.shape[1::-1], ")
    :gsub("P", picture) .. "flags=cv2.INTER_" .. mode:upper() .. ")", atol)
end

---@param dtype string
---@param picture string
---@param from string
---@param to string
---@param code string
---@param atol? number
---@return bench.Row
local function converted(dtype, picture, from, to, code, atol)
  return close(dtype, ("convert(%s, '%s', '%s')"):format(picture, from, to),
    ("cvtColor(%s, cv2.COLOR_%s)"):format(picture, code), atol)
end

-- Where two results may both be right, as at a tie between two nearest pixels or for hues of 0 and 179, the peer's
-- values are not compared. `make conformance` compares them.
local ANY = math.huge

---@type bench.Row[]
return {
  by_area("photo", "photo:size(1) / 2", "photo:size(2) / 2"),
  by_area("grey_photo", "grey_photo:size(1) / 2", "grey_photo:size(2) / 2"),
  by_area("photo", "H", "W"),
  by_area("grey_photo", "H / 3", "W / 2"),
  smoothly("cubic", "H", "W"),
  smoothly("cubic", "H * 3", "W * 4"),
  smoothly("lanczos", "H / 3", "W / 2"),
  {IMAGES, "photo:resize({H, W}, {mode = 'nearest_centre'})", atol = ANY,
    cv = "cv2.resize(photo, (W, H), interpolation=cv2.INTER_NEAREST_EXACT)"},

  turned("photo", "linear"),
  turned("grey_photo", "linear"),
  turned("photo", "nearest", ANY),
  turned("grey_photo", "nearest", ANY),
  turned("photo", "cubic"),
  close(IMAGES, "warp(photo, {{1, 0.1, 0}, {-0.1, 1, 0}, {0, 1e-4, 1}}, {H * 2, W * 2})",
    "warpPerspective(photo, np.array([[1 - 1e-4, -0.1, -0.1 - 1e-4], [0.1 - 1e-4, 1, 0.1 - 1e-4], "
    .. "[1e-4, 0, 1 + 1e-4]]), (W * 2, H * 2), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)"),
  close(IMAGES, "sample(photo, rippled_rows, rippled_columns)",
    "remap(photo, rippled_columns, rippled_rows, cv2.INTER_LINEAR)"),

  converted(IMAGES, "photo", "rgb", "grey", "RGB2GRAY"),
  converted(IMAGES, "grey_photo", "grey", "rgb", "GRAY2RGB"),
  converted(U8, "photo", "rgb", "hsv", "RGB2HSV", ANY),
  converted(F32, "unit_photo", "rgb", "hsv", "RGB2HSV", ANY),
  converted(U8, "photo", "hsv", "rgb", "HSV2RGB"),
  converted(F32, "unit_photo", "hsv", "rgb", "HSV2RGB"),
  converted(U8, "photo", "rgb", "ycbcr", "RGB2YCrCb", ANY),
  converted(F32, "unit_photo", "rgb", "ycbcr", "RGB2YCrCb", ANY),
  converted(U8, "photo", "ycbcr", "rgb", "YCrCb2RGB", ANY),
  converted(U8, "photo", "rgb", "lab", "RGB2Lab", 3),
  converted(F32, "unit_photo", "rgb", "lab", "RGB2Lab"),
  converted(U8, "photo", "lab", "rgb", "Lab2RGB", ANY),

  {U8, "st.image.otsu(grey_photo)", cv = "cv2.threshold(grey_photo, 0, 255, cv2.THRESH_OTSU)[0]"},
  close(U8, "clahe(grey_photo, {clip = 2})", "createCLAHE(2).apply(grey_photo)"),
  close(U8, "label(blobs)", "connectedComponents(blobs.view(np.uint8))[1]", ANY),
  close(U8, "label(blobs, {connectivity = 4})", "connectedComponents(blobs.view(np.uint8), connectivity=4)[1]", 0),
  close(U8, "label(mask)", "connectedComponents(mask.view(np.uint8))[1]", ANY),
  close(U8, "regions(st.image.label(blobs, {connectivity = 4})).area",
    "connectedComponentsWithStats(blobs.view(np.uint8), connectivity=4)[2][1:, 4]", 0),
  close(U8, "distance(blobs)", "distanceTransform(blobs.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)", 1e-4),
}
