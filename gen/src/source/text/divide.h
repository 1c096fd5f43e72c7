static NOINLINE void divide_by(u32 value) {
  volatile u32 cell, other;
  see_vi($FAULT_SITE, value);
  cell = value;
  other = $FAULT_SITE;
  cell = other / cell;
}
