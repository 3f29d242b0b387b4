/* Shortens a long message to 64 bytes with the same CRC-32, by carry-less multiplication. */
#ifndef JE_CRC_H
#define JE_CRC_H

#include <stddef.h>
#include <stdint.h>

#define JE_CRC_FOLDED_BYTES 64

/* `state` is the CRC register before `bytes`. Running `folded` through a register of zero leaves
 * it as the bytes taken would. Returns how many were taken: none if the CPU lacks the instruction. */
size_t je_crc_fold(const uint8_t *bytes, size_t size, uint32_t state, uint8_t *folded);

#endif
