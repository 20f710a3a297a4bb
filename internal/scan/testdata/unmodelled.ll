; Clang never emits the va_arg instruction for x86-64, and the analyser does not model it.
target triple = "x86_64-pc-linux-gnu"

define i32 @odd(ptr %list) {
  %next = va_arg ptr %list, i32
  ret i32 %next
}

define void @caller(ptr %list) {
  %small = alloca [4 x i8]
  %unused = call i32 @odd(ptr %list)
  %past = getelementptr i8, ptr %small, i64 4
  store i8 0, ptr %past
  ret void
}
