// Runs one program under its schedules and prints what it does, in hexadecimal words:
//   S address...            where the symbols are
//   E function argument...  a call to an event function
//   R bits | C type bytes | X code | T | Q
//                           the run returned, threw, raised, terminated, or made a call too many
//   G byte...               a symbol's final contents; one line for each, and then the run is over
// The glue of the same program has the tables that are declared here.

typedef unsigned long long Word;
typedef __UINTPTR_TYPE__ Address;

enum Action : Word { RETURN, THROW, RAISE, END };
const Word UNNAMED_TYPE = ~0ull;
const unsigned OBJECT_WORDS = 32;

struct Answer { Action action; Word bits, type_or_code, size; };
struct Run { const Word *arguments; const Answer *answers; unsigned calls; };
struct Symbol { char *address; unsigned writable_bytes; };

extern "C" {
extern const Run glue_runs[];
extern const Symbol glue_symbols[];
extern const unsigned glue_run_count, glue_symbol_count;
Word glue_enter(const Word *arguments);

int printf(const char *, ...);
int fflush(void *);
[[noreturn]] void exit(int);
char *getenv(const char *);
int atoi(const char *);
void *malloc(__SIZE_TYPE__);
}

static const Run *run;
static unsigned calls;
// The destructor of an exception that escaped is no part of the run.
static bool over;

static void print_word(Word word) { printf(" %x%08x", unsigned(word >> 32), unsigned(word)); }

static void end_run(char how, Word first = 0, Word second = 0) {
  printf("%c", how);
  print_word(first);
  print_word(second);
  for (unsigned i = 0; i < glue_symbol_count; i++) {
    printf("\nG");
    for (unsigned at = 0; at < glue_symbols[i].writable_bytes; at++)
      printf(" %x", (unsigned char)glue_symbols[i].address[at]);
  }
  printf("\n");
  fflush(nullptr);
  over = true;
}

static void on_terminate() {
  end_run('T');
  exit(0);
}

#ifdef __MINGW32__

namespace std {
void (*set_terminate(void (*)()) noexcept)();
}
extern "C" {
void *__cxa_allocate_exception(__SIZE_TYPE__) noexcept;
[[noreturn]] void __cxa_throw(void *, void *, void (*)(void *));
void *__cxa_current_exception_type() noexcept;
extern char unnamed_type[] __asm__("_ZTIe");
}
struct ExceptionPointer { const Word *object; ~ExceptionPointer() {} };
ExceptionPointer current_exception() noexcept __asm__("_ZSt17current_exceptionv");
using std::set_terminate;

static Word throw_or_raise(const Answer &answer) {
  Word *object = (Word *)__cxa_allocate_exception(OBJECT_WORDS * sizeof(Word));
  for (unsigned i = 0; i < OBJECT_WORDS; i++) object[i] = answer.bits;
  bool named = answer.type_or_code != UNNAMED_TYPE;
  __cxa_throw(object, named ? glue_symbols[answer.type_or_code].address : unnamed_type, nullptr);
}

static void enter() { end_run('R', glue_enter(run->arguments)); }

static void end_with_exception() {
  end_run('C', (Address)__cxa_current_exception_type(), *current_exception().object);
}

#else

void (*set_terminate(void (*)()))();
extern "C" {
void __stdcall RaiseException(unsigned, unsigned, unsigned, const Address *);
extern char __ImageBase[];
}

const unsigned CXX_CODE = 0xe06d7363, CXX_MAGIC = 0x19930520, NONCONTINUABLE = 1;
// The tables hold offsets from the image's base on x64, and addresses on x86.
#ifdef __x86_64__
#define BASE ((Address)__ImageBase)
#else
#define BASE 0u
#endif

struct ThrowInfo { unsigned attributes, destructor, compat, types; };
struct CatchableType { unsigned properties, type; int displacement[3]; unsigned size, copy; };
struct Record {
  unsigned code, flags;
  void *nested, *address;
  unsigned count;
  Address magic, object, info;
};

static struct { void *vtable, *spare; char name[16]; } unnamed_type = {0, 0, ".?AUunnamed@@"};
// One for each throw of a run, since several exceptions may be alive at once.
const unsigned MAX_THROWS = 256;
static struct { ThrowInfo info; unsigned types[2]; CatchableType type; } tables[MAX_THROWS];
static unsigned throws;
static struct { unsigned code; Address type; const Word *object; } escaping;

static unsigned relative(const void *address) { return unsigned((Address)address - BASE); }

static Word throw_or_raise(const Answer &answer) {
  if (answer.action == RAISE) {
    RaiseException(unsigned(answer.type_or_code), 0, 0, nullptr);
    return answer.bits;
  }
  Word object[OBJECT_WORDS];
  for (Word &word : object) word = answer.bits;
  bool named = answer.type_or_code != UNNAMED_TYPE;
  void *type = named ? (void *)glue_symbols[answer.type_or_code].address : &unnamed_type;
  auto &table = tables[throws++ % MAX_THROWS];
  table.type = {0, relative(type), {0, -1, 0}, unsigned(answer.size), 0};
  table.types[0] = 1;
  table.types[1] = relative(&table.type);
  table.info = {0, 0, 0, relative(table.types)};
  Address arguments[] = {CXX_MAGIC, (Address)object, (Address)&table.info, BASE};
  RaiseException(CXX_CODE, NONCONTINUABLE, BASE ? 4 : 3, arguments);
  __builtin_unreachable();
}

// A C++ exception is left to catch (...): on x86, Wine runs no destructor on the way to an __except.
static int note_escape(const Record *record) {
  escaping.code = record->code;
  if (record->code != CXX_CODE) return 1;
  if (record->info) {
    const unsigned *types = (const unsigned *)(BASE + ((const ThrowInfo *)record->info)->types);
    escaping.type = BASE + ((const CatchableType *)(BASE + types[1]))->type;
    escaping.object = (const Word *)record->object;
  }
  return 0;
}

static void enter() {
  __try {
    end_run('R', glue_enter(run->arguments));
  } __except (note_escape(*(const Record **)_exception_info())) {
    end_run('X', escaping.code);
  }
}

static void end_with_exception() {
  end_run('C', escaping.type, *escaping.object);
}

#endif

extern "C" Word driver_event(unsigned function, const Word *arguments, unsigned count) {
  if (over) return 0;
  printf("E %x", function);
  for (unsigned i = 0; i < count; i++) print_word(arguments[i]);
  printf("\n");
  fflush(nullptr);
  if (calls == run->calls || run->answers[calls].action == END) {
    end_run('Q');
    exit(0);
  }
  const Answer &answer = run->answers[calls++];
  return answer.action == RETURN ? answer.bits : throw_or_raise(answer);
}

int main() {
  set_terminate(on_terminate);
  char **initial = (char **)malloc((glue_symbol_count + 1) * sizeof(char *));
  printf("S");
  for (unsigned i = 0; i < glue_symbol_count; i++) {
    const Symbol &symbol = glue_symbols[i];
    initial[i] = (char *)malloc(symbol.writable_bytes + 1);
    __builtin_memcpy(initial[i], symbol.address, symbol.writable_bytes);
    print_word((Address)symbol.address);
  }
  printf("\n");
  fflush(nullptr);
  for (unsigned index = atoi(getenv("EHFUZZ_FIRST_RUN")); index < glue_run_count; index++) {
    for (unsigned i = 0; i < glue_symbol_count; i++)
      __builtin_memcpy(glue_symbols[i].address, initial[i], glue_symbols[i].writable_bytes);
    run = &glue_runs[index];
    calls = 0;
    over = false;
    try {
      enter();
    } catch (...) {
      end_with_exception();
    }
  }
  return 0;
}
