; Each "want" is the instruction on its line as ir.Proc.Format gives it, then the details that it leaves out.
target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.pair.12 = type { i32, [4 x i16], ptr }
%struct.aligned = type { i32, [0 x i8], [12 x i8] }

@pairs = global [3 x %struct.pair.12] zeroinitializer
@local = thread_local global i32 0
@second = alias %struct.pair.12, getelementptr (%struct.pair.12, ptr @pairs, i64 1)
@other = alias void (), ptr @quiet
@typeinfo = external constant ptr

declare void @use(...)
declare i32 @personality(...)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare ptr @llvm.threadlocal.address.p0(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define void @quiet() nounwind {
  ret void ; want: return
}

define void @memory(ptr %p, i64 %n) {
  %a = alloca %struct.pair.12, i64 %n ; want: %0 = alloca $1 x 24
  call void @llvm.lifetime.start.p0(i64 -1, ptr %a) ; want: lifetime.start %0
  %v = load volatile i8, ptr %p ; want: %2 = load i8 $0 volatile
  store i8 %v, ptr %a ; want: store %0, i8 %2
  %m = getelementptr %struct.pair.12, ptr %p, i64 %n, i32 1, i64 3 ; want: %4 = offset $0 + $1*24 + 10 {struct.pair 4 8 4 false 6}
  %l = getelementptr %struct.pair.12, ptr %p, i64 -1, i32 2 ; want: %5 = offset $0 + -8 {struct.pair 16 8 -1 true 0}
  %f = getelementptr %struct.aligned, ptr %p, i64 0, i32 1 ; want: %6 = offset $0 + 4 {struct.aligned 4 0 0 true 0}
  %x = atomicrmw sub ptr %p, i32 1 seq_cst ; want: %7 = exchange sub i32 $0, 1
  %y = atomicrmw max ptr %p, i32 1 seq_cst ; want: %8 = exchange compute i32 $0, 1
  %c = cmpxchg ptr %p, i32 0, i32 1 seq_cst seq_cst ; want: %9 = compareswap aggregate64 $0, 0, 1
  fence seq_cst ; want: fence
  %t = call ptr @llvm.threadlocal.address.p0(ptr @local) ; want: %11 = copy ptr @local
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false) ; want: call @llvm.memset.p0.i64($0, 0, 4, 0) nounwind
  call void @llvm.lifetime.end.p0(i64 -1, ptr %a) ; want: lifetime.end %0
  %u = va_arg ptr %p, i32 ; want: %14 = unsupported va_arg i32 $0
  unreachable ; want: unreachable
}

define void @constants() {
  call void (...) @use(i1 true, i8 255, ptr null, i32 undef, i32 poison) ; want: call @use(1, -1, null, undefined, undefined)
  call void (...) @use(i128 -2, i128 18446744073709551615, <2 x i32> <i32 1, i32 2>) ; want: call @use(-2, opaque, opaque)
  call void (...) @use(float 1.0, double 0.0) ; want: call @use(1065353216, 0)
  call void (...) @use(ptr getelementptr (%struct.pair.12, ptr @pairs, i64 2, i32 2)) ; want: call @use(@pairs+64)
  call void (...) @use(i64 add (i64 ptrtoint (ptr @second to i64), i64 1)) ; want: call @use(@pairs+25)
  call void (...) @use(i32 ptrtoint (ptr @pairs to i32), ptr inttoptr (i32 -1 to ptr)) ; want: call @use(opaque, 4294967295)
  call void (...) @use(ptr getelementptr (i32, ptr null, i64 2), i32 noundef 1) ; want: call @use(8, 1) defined=10
  call void @other() ; want: call @quiet() nounwind
  ret void ; want: return
}

define i32 @arithmetic(i32 %a, <2 x i32> %v, double %d) {
  %1 = add nsw i32 %a, 1 ; want: %0 = add i32 $0, 1 nsw
  %2 = mul nuw i32 %a, 2 ; want: %1 = mul i32 $0, 2
  %3 = icmp ule i32 %a, 3 ; want: %2 = compare ule $0, 3
  %4 = icmp sgt i32 %a, 3 ; want: %3 = compare sgt $0, 3
  %5 = select i1 %3, i32 %1, i32 %2 ; want: %4 = select i32 %2, %0, %1
  %6 = add <2 x i32> %v, %v ; want: %5 = compute add other64 $1, $1
  %7 = fptosi double %d to i32 ; want: %6 = compute fptosi i32 $2
  %8 = freeze i32 %7 ; want: %7 = copy i32 %6
  %9 = call i32 asm "", "=r,r"(i32 %8) ; want: %8 = assembly i32 %7
  ret i32 %9 ; want: return %8
}

define void @aggregates(ptr %p) {
  %1 = load { i8, [2 x i32], ptr }, ptr %p ; want: %0 = load aggregate192 $0 [{0 i8} {4 i32} {8 i32} {16 ptr}]
  %2 = extractvalue { i8, [2 x i32], ptr } %1, 1, 1 ; want: %1 = extract i32 %0, part 2
  %3 = extractvalue { i8, [2 x i32], ptr } %1, 1 ; want: %2 = unsupported extractvalue aggregate64 %0
  %4 = insertvalue { i32, ptr } poison, ptr %p, 1 ; want: %3 = insert aggregate128 undefined, $0, part 1 [{0 i32} {8 ptr}]
  store { i32, ptr } zeroinitializer, ptr %p ; want: store $0, aggregate128 0 [{0 i32} {8 ptr}]
  %5 = load [100000000 x i8], ptr %p ; want: %5 = unsupported load aggregate800000000 $0
  ret void ; want: return
}

define void @control(i8 %n, i1 %c, ptr %p) personality ptr @personality {
b0:
  br i1 %c, label %b1, label %b2 ; want: branch $1 -> b1, b2
b1:
  %i = phi i8 [ 0, %b0 ], [ %later, %b3 ] ; want: %1 = phi i8 b0: 0, b3: %4
  switch i8 %n, label %b2 [ i8 -1, label %b3 i8 7, label %b3 ] ; want: switch $0 -> b2, -1: b3, 7: b3
b2:
  invoke void %p() to label %b4 unwind label %b5 ; want: invoke $2() -> b4, b5
b3:
  %later = add i8 %i, 1 ; want: %4 = add i8 %1, 1
  br label %b1 ; want: jump -> b1
b4:
  indirectbr ptr blockaddress(@control, %b6), [label %b6] ; want: indirectjump opaque -> b6
b5:
  %e = landingpad { ptr, i32 } cleanup catch ptr @typeinfo catch ptr null filter [0 x ptr] zeroinitializer ; want: %7 = landingpad aggregate128 @typeinfo, null cleanup
  resume { ptr, i32 } %e ; want: resume %7
b6:
  callbr void asm "", "!i"() to label %b2 [label %b4] ; want: indirectjump opaque -> b2, b4
}
