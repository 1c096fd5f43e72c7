static NOINLINE void load_unless_zero(u32 value) {
  volatile u32 cell, *volatile other;
  see_vi($FAULT_SITE, value);
  cell = value;
  other = value ? &cell : 0;
  cell = *other;
}
