/* A library that takes 256 MB of address space to load. spec/core/library_spec.lua puts it in the
   place of each optional one. */
char ballast[256 << 20];
