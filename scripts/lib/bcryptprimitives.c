/* Rust's random numbers come from this library, which Wine 8 lacks. Windows always takes its own. */

#include <windows.h>

#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T length) {
  return length <= MAXDWORD && RtlGenRandom(data, (ULONG)length);
}
