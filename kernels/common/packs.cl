/* A pack is a few neighbouring elements that move in one aligned access, and are held in 32-bit
   words. Sizes and lanes must be constants, so that the words stay in registers. Narrow elements
   are shifted in and out, because compilers split the accesses of char and short vectors. The
   conversions cost nothing, and keep Oclgrind from counting a vector's words as accesses. */

#define PACK_WORDS(bytes) (((bytes) + 3) / 4)
#define MOST_PACK_BYTES 32

static inline void load_pack(uint *words, global const void *from, int bytes) {
  if (bytes == 1) words[0] = *(global const uchar *)from;
  if (bytes == 2) words[0] = *(global const ushort *)from;
  if (bytes == 4) words[0] = *(global const uint *)from;
  if (bytes == 8) {
    const uint2 pair = convert_uint2(*(global const uint2 *)from);
    words[0] = pair.x, words[1] = pair.y;
  }
  EACH(i, MOST_PACK_BYTES / 16)
    if (i < bytes / 16) {
      const uint4 four = convert_uint4(((global const uint4 *)from)[i]);
      words[4 * i] = four.x, words[4 * i + 1] = four.y;
      words[4 * i + 2] = four.z, words[4 * i + 3] = four.w;
    }
}

static inline void store_pack(global void *to, const uint *words, int bytes) {
  if (bytes == 1) *(global uchar *)to = words[0];
  if (bytes == 2) *(global ushort *)to = words[0];
  if (bytes == 4) *(global uint *)to = words[0];
  if (bytes == 8) *(global uint2 *)to = convert_uint2((uint2)(words[0], words[1]));
  EACH(i, MOST_PACK_BYTES / 16)
    if (i < bytes / 16) {
      ((global uint4 *)to)[i] = convert_uint4(
          (uint4)(words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]));
    }
}

/* Returns the element of `size` bytes in a lane, in the low bytes. The other bytes are not
   cleared. */
static inline ulong lane_of(const uint *words, int lane, int size) {
  if (size == 8) return (ulong)words[2 * lane + 1] << 32 | words[2 * lane];
  return words[lane * size / 4] >> lane * size % 4 * 8;
}

/* Stores an element of `size` bytes in a lane. Lanes must be set in order, and `bits` must fit. */
static inline void set_lane(uint *words, int lane, int size, ulong bits) {
  const int word = lane * size / 4, shift = lane * size % 4 * 8;
  words[word] = shift == 0 ? (uint)bits : words[word] | (uint)bits << shift;
  if (size == 8) words[word + 1] = bits >> 32;
}
