#include "io/sounds/containers.h"

/* Reads at `place`, and leaves the source at its start. */
static st_status read_at(st_engine *engine, st_source *source, int64_t place, void *to,
                         int64_t bytes, const char *what) {
  source->position = st_min(place, source->size);
  st_status status = st_source_read(engine, source, to, bytes, what);
  source->position = 0;
  return status;
}

static bool is_tag(const uint8_t *bytes, const char *tag) {
  return memcmp(bytes, tag, strlen(tag)) == 0;
}

static st_status kind_at(st_engine *engine, st_source *source, int64_t place, st_sound_kind *kind) {
  enum { FORM = 8 };
  uint8_t start[12] = {0};
  int64_t length = st_clamp(source->size - place, 1, sizeof start);
  ST_TRY(read_at(engine, source, place, start, length, "the start of the sound"));
  bool is_riff = is_tag(start, "RIFF") || is_tag(start, "RIFX") || is_tag(start, "RF64");
  bool is_mpeg = start[0] == 0xff && start[1] >= 0xe0;
  *kind = is_riff && (length < (int64_t)sizeof start || is_tag(start + FORM, "WAVE")) ? ST_WAV
          : is_tag(start, "fLaC")                                                     ? ST_FLAC
          : is_tag(start, "OggS")                                                     ? ST_OGG
          : is_mpeg                                                                   ? ST_MP3
                    : ST_NOT_SOUND;
  return ST_OK;
}

st_status st_identify_sound(st_engine *engine, st_source *source, st_sound_kind *kind,
                            int64_t *start) {
  enum { ID3_LENGTH = 6, ID3_HEADER_BYTES = 10 };
  uint8_t head[ID3_HEADER_BYTES] = {0};
  *start = 0;
  ST_TRY(read_at(engine, source, 0, head, st_min(source->size, sizeof head), "the signature"));
  if (!is_tag(head, "ID3")) return kind_at(engine, source, 0, kind);
  for (int i = ID3_LENGTH; i < ID3_HEADER_BYTES; i++) *start = *start << 7 | (head[i] & 0x7f);
  *start += ID3_HEADER_BYTES;
  ST_TRY(kind_at(engine, source, *start, kind));
  /* Padding, a footer or another tag may come before the first frame. */
  if (*kind == ST_NOT_SOUND) *kind = ST_MP3;
  if (*kind == ST_MP3) *start = 0;
  return ST_OK;
}

static int64_t number_at(const uint8_t *bytes, int count, bool is_big_endian) {
  uint64_t number = 0;
  for (int i = 0; i < count; i++) number = number << 8 | bytes[is_big_endian ? i : count - 1 - i];
  return (int64_t)(number & INT64_MAX);
}

/* A program that writes to a pipe, or is stopped while it records, leaves a length of 0, or else
   one just under 2 or 4 GB. */
static bool is_stand_in(int64_t length) {
  enum { SLACK = 1 << 17 };
  return (length > INT32_MAX - SLACK && length <= INT32_MAX + INT64_C(1)) ||
         (length > UINT32_MAX - SLACK && length <= UINT32_MAX);
}

st_status st_check_wav(st_engine *engine, st_source *source, st_patch *patch, bool *holds_mp3) {
  enum { HEAD = 8, FIRST_CHUNK = 12, MOST_CHUNKS = 10000, MPEG_LAYER_3 = 0x55 };
  uint8_t head[HEAD], field[16];
  ST_TRY(read_at(engine, source, 0, head, HEAD, "the header"));
  const bool is_big_endian = is_tag(head, "RIFX"), is_rf64 = is_tag(head, "RF64");
  int64_t total = number_at(head + 4, 4, is_big_endian), place = FIRST_CHUNK, length;
  int64_t long_lengths = 0; /* where RF64 has the total, and then the length of the samples */
  for (int chunks = 0;; chunks++, place += length + length % 2) {
    if (chunks == MOST_CHUNKS)
      return st_reject(engine, "it has no samples in its first %d chunks", MOST_CHUNKS);
    ST_TRY(read_at(engine, source, place, head, HEAD, "a chunk before the samples"));
    place += HEAD;
    length = number_at(head + 4, 4, is_big_endian);
    if (is_tag(head, "data")) break;
    if (is_tag(head, "fmt ")) {
      ST_TRY(read_at(engine, source, place, field, 2, "the format"));
      *holds_mp3 |= number_at(field, 2, is_big_endian) == MPEG_LAYER_3;
    } else if (is_rf64 && is_tag(head, "ds64")) {
      long_lengths = place;
    }
  }
  st_patch stated = {.place = place - 4, .count = 4};
  if (long_lengths) {
    ST_TRY(read_at(engine, source, long_lengths, field, 16, "the lengths"));
    total = number_at(field, 8, false);
    length = number_at(field + 8, 8, false);
    stated = (st_patch){.place = long_lengths + 8, .count = 8};
  }
  const int64_t left = source->size - place;
  const bool is_finished = total == source->size - HEAD;
  if (length == 0 ? !is_finished
                  : !long_lengths && is_stand_in(length) && !(is_finished && length <= left)) {
    if (!long_lengths && left > UINT32_MAX)
      return st_reject(engine,
                       "its header has no length, and its samples pass WAV's limit of 4 GB");
    length = left;
    *patch = stated;
    for (int i = 0; i < patch->count; i++)
      patch->bytes[is_big_endian ? patch->count - 1 - i : i] = (uint8_t)(left >> 8 * i);
  }
  if (length <= left) return ST_OK;
  return st_reject(engine,
                   "the file is truncated: its samples need %" PRId64 " bytes, but only %" PRId64
                   " are left",
                   length, left);
}

/* These are places in the head of an Ogg page, and two of its flags. */
enum { FLAGS = 5, STREAM = 14, SEQUENCE = 18, CHECKSUM = 22, SEGMENTS = 26, PAGE_HEAD = 27 };
enum { BEGINS = 2, ENDS = 4 };

static void fill_crc_table(uint32_t table[256]) {
  for (uint32_t byte = 0; byte < 256; byte++) {
    uint32_t crc = byte << 24;
    for (int bit = 0; bit < 8; bit++) crc = crc << 1 ^ (crc >> 31 ? 0x04c11db7 : 0);
    table[byte] = crc;
  }
}

static uint32_t extend_crc(const uint32_t *table, uint32_t crc, const uint8_t *bytes,
                           int64_t count) {
  for (int64_t i = 0; i < count; i++) crc = crc << 8 ^ table[crc >> 24 ^ bytes[i]];
  return crc;
}

/* Checks the page at `place`, gives its head, and moves `place` past it. */
static st_status check_page(st_engine *engine, st_source *source, const uint32_t *table,
                            int64_t *place, uint8_t *head) {
  const int64_t start = *place;
  uint8_t part[4096];
  ST_TRY(read_at(engine, source, start, head, PAGE_HEAD, "the next page"));
  if (!is_tag(head, "OggS"))
    return st_reject(engine, "the file is damaged: no page starts at byte %" PRId64, start);
  int64_t checksum = number_at(head + CHECKSUM, 4, false), left = 0;
  memset(head + CHECKSUM, 0, 4);
  ST_TRY(read_at(engine, source, start + PAGE_HEAD, part, head[SEGMENTS], "a page"));
  uint32_t crc = extend_crc(table, extend_crc(table, 0, head, PAGE_HEAD), part, head[SEGMENTS]);
  for (int i = 0; i < head[SEGMENTS]; i++) left += part[i];
  *place += PAGE_HEAD + head[SEGMENTS];
  for (int64_t count; left > 0; left -= count, *place += count) {
    count = st_min(left, sizeof part);
    ST_TRY(read_at(engine, source, *place, part, count, "a page"));
    crc = extend_crc(table, crc, part, count);
  }
  if (crc == checksum) return ST_OK;
  return st_reject(engine, "the file is damaged: the page at byte %" PRId64 " fails its checksum",
                   start);
}

/* libsndfile gives only an "unknown error" for the others. `head` is that of the first page. */
static st_status check_codec(st_engine *engine, st_source *source, const uint8_t *head) {
  uint8_t name[8];
  ST_TRY(read_at(engine, source, PAGE_HEAD + head[SEGMENTS], name, sizeof name, "the first page"));
  if (is_tag(name, "\1vorbis") || is_tag(name, "OpusHead")) return ST_OK;
  return st_reject(engine, "its first stream is neither Vorbis nor Opus");
}

st_status st_check_ogg(st_engine *engine, st_source *source) {
  uint32_t table[256];
  fill_crc_table(table);
  uint8_t head[PAGE_HEAD];
  int64_t place = 0, open_streams = 0, first_stream = -1, next_page = 0;
  do {
    const int64_t start = place;
    ST_TRY(check_page(engine, source, table, &place, head));
    open_streams += !!(head[FLAGS] & BEGINS) - !!(head[FLAGS] & ENDS);
    if (start == 0) {
      ST_TRY(check_codec(engine, source, head));
      first_stream = number_at(head + STREAM, 4, false);
    }
    if (number_at(head + STREAM, 4, false) != first_stream) continue;
    if (number_at(head + SEQUENCE, 4, false) != next_page++)
      return st_reject(engine, "the file is damaged: a page is missing at byte %" PRId64, start);
  } while (open_streams > 0);
  if (source->size - place < PAGE_HEAD) return ST_OK;
  ST_TRY(read_at(engine, source, place, head, PAGE_HEAD, "the next page"));
  if (!is_tag(head, "OggS") || !(head[FLAGS] & BEGINS)) return ST_OK;
  return st_reject(engine, "it has several streams in a row; the second starts at byte %" PRId64,
                   place);
}
