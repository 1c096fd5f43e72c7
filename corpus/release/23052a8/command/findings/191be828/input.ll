target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

@g1 = global i32 0
@g0 = global i32 0

define i32 @f(i32 %v0, i32 %v1, i32 %v2) nounwind uwtable personality ptr @__C_specific_handler {
b0:
  %v3 = alloca i32
  %v5 = alloca i32
  %v7 = alloca i64, align 128
  %v8 = alloca double
  %v9 = alloca i32
  call void (...) @llvm.localescape(ptr %v9, ptr %v3, ptr %v5, ptr %v7, ptr %v8)
  store i32 %v1, ptr %v3
  store i32 %v2, ptr %v5
  %v10 = load i32, ptr %v5
  %v11 = zext i32 %v10 to i64
  %v12 = xor i64 %v11, 14
  store volatile i64 %v12, ptr %v7
  %v14 = load i32, ptr %v3
  %v15 = and i32 %v14, 65535
  %v16 = sitofp i32 %v15 to double
  %v17 = fadd double %v16, 5.0
  store double %v17, ptr %v8
  %v19 = load i32, ptr %v3
  %v20 = xor i32 %v19, 88
  store i32 %v20, ptr %v9
  %v22 = call i32 @see_i(i32 328)
  %v23 = load double, ptr %v8
  %v24 = fadd double %v23, 2.0
  store double %v24, ptr %v8
  %v26 = load volatile i64, ptr %v7
  %v27 = load volatile i64, ptr %v7
  invoke void @step_vqqi(i32 293, i64 %v26, i64 %v27, i32 %v0) nounwind noinline to label %b3 unwind label %b2
b3:
  %v29 = load i32, ptr %v3
  %v30 = and i32 %v29, 1
  %v31 = icmp eq i32 %v30, 0
  br i1 %v31, label %b6, label %b5
b6:
  invoke void @RaiseException(i32 -536870838, i32 0, i32 0, ptr null) noinline to label %b8 unwind label %b7
b8:
  br label %b5
b5:
  %v35 = invoke i32 @step_ii(i32 726, i32 %v0) nounwind noinline to label %b9 unwind label %b7
b9:
  store i32 %v35, ptr %v5
  %v37 = call ptr @llvm.localaddress()
  invoke void @f_finally3(i8 0, ptr %v37) noinline to label %b10 unwind label %b2
b10:
  %v43 = load i32, ptr %v3
  %v44 = and i32 %v43, 3
  %v45 = icmp eq i32 %v44, 1
  br i1 %v45, label %b13, label %b12
b7:
  %v39 = cleanuppad within none []
  %v40 = call ptr @llvm.localaddress()
  invoke void @f_finally3(i8 1, ptr %v40) noinline [ "funclet"(token %v39) ] to label %b11 unwind label %b2
b11:
  cleanupret from %v39 unwind label %b2
b13:
  %v47 = mul i32 %v22, 113
  ret i32 %v47
b12:
  %v49 = load i32, ptr @g1
  invoke void @step_vii(i32 582, i32 %v49, i32 %v0) nounwind noinline to label %b14 unwind label %b2
b14:
  br label %b15
b2:
  %v52 = catchswitch within none [label %b16] unwind to caller
b16:
  %v53 = catchpad within %v52 [ptr @f_filter9]
  catchret from %v53 to label %b17
b17:
  %v55 = load i32, ptr %v3
  %v56 = trunc i32 %v55 to i8
  %v57 = call double @f3(i32 1, i8 %v56)
  store double %v57, ptr %v8
  %v59 = load volatile i64, ptr %v7
  %v60 = load i32, ptr @g1
  %v61 = call i32 @step_iqi(i32 815, i64 %v59, i32 %v60) nounwind
  br label %b15
b15:
  %v99 = phi i32 [ %v22, %b14 ], [ %v61, %b17 ]
  %v63 = load i32, ptr %v3
  %v64 = trunc i32 %v63 to i8
  %v65 = call double @f3(i32 1, i8 %v64)
  store double %v65, ptr %v8
  %v67 = invoke i64 @f2(i32 1, i32 %v99) noinline to label %b20 unwind label %b19
b20:
  store volatile i64 %v67, ptr %v7
  br label %b21
b19:
  %v70 = catchswitch within none [label %b22] unwind to caller
b22:
  %v71 = catchpad within %v70 [ptr null]
  catchret from %v71 to label %b23
b23:
  %v73 = load i32, ptr %v5
  %v74 = call i32 @see_ii(i32 579, i32 %v73)
  store i32 %v74, ptr @g1
  br label %b21
b21:
  %v77 = load volatile i64, ptr %v7
  %v78 = trunc i64 %v77 to i8
  %v79 = invoke i64 @f1(i32 2, i8 %v78) noinline to label %b26 unwind label %b25
b26:
  store volatile i64 %v79, ptr %v7
  br label %b27
b25:
  %v82 = catchswitch within none [label %b28] unwind to caller
b28:
  %v83 = catchpad within %v82 [ptr null]
  catchret from %v83 to label %b29
b29:
  call void @see_vi(i32 68, i32 %v99)
  br label %b27
b27:
  %v87 = load i32, ptr %v3
  %v88 = load i32, ptr %v5
  %v89 = load volatile i64, ptr %v7
  %v90 = load double, ptr %v8
  %v91 = load i32, ptr %v9
  %v92 = load i32, ptr @g1
  call void @see_viiqdiii(i32 813, i32 %v87, i32 %v88, i64 %v89, double %v90, i32 %v91, i32 %v99, i32 %v92)
  %v94 = load i32, ptr %v9
  %v95 = or i32 -7021094, 1
  %v96 = udiv i32 %v94, %v95
  ret i32 %v96
}

declare i32 @see_i(i32) nounwind
declare void @step_vqqi(i32, i64, i64, i32)

define internal void @f_finally3(i8 %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 0)
  %v3 = load i32, ptr %v2
  %v4 = call i32 @step_ii(i32 683, i32 %v3) nounwind
  store i32 %v4, ptr %v2
  ret void
}

declare ptr @llvm.localrecover(ptr, ptr, i32) nounwind
declare i32 @step_ii(i32, i32)
declare void @RaiseException(i32, i32, i32, ptr)
declare ptr @llvm.localaddress() nounwind
declare void @step_vii(i32, i32, i32)

define internal i32 @f_filter9(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 1)
  %v4 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 2)
  %v5 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 3)
  %v6 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 4)
  %v7 = load ptr, ptr %v0
  %v8 = load i32, ptr %v7
  %v9 = load i32, ptr @g1
  %v10 = load double, ptr %v6
  %v11 = load volatile i64, ptr %v5
  %v12 = load volatile i64, ptr %v5
  %v13 = load i32, ptr %v4
  %v14 = load volatile i64, ptr %v5
  %v15 = load i32, ptr %v3
  %v16 = call i32 @see_iidqqiqi(i32 550, i32 %v9, double %v10, i64 %v11, i64 %v12, i32 %v13, i64 %v14, i32 %v15)
  store i32 %v16, ptr %v3
  %v18 = load i32, ptr @g1
  %v19 = add i32 %v18, 78
  store i32 %v19, ptr @g1
  %v21 = load i32, ptr %v3
  %v22 = and i32 %v21, 1
  %v23 = icmp eq i32 %v22, 1
  br i1 %v23, label %b2, label %b1
b2:
  %v25 = sub i32 %v8, -536870912
  %v26 = icmp ult i32 %v25, 7172963
  br i1 %v26, label %b3, label %b1
b3:
  ret i32 -1
b1:
  ret i32 1
}

declare ptr @llvm.eh.recoverfp(ptr, ptr) nounwind
declare i32 @see_iidqqiqi(i32, i32, double, i64, i64, i32, i64, i32) nounwind

define internal double @f3(i32 %v0, i8 %v1) nounwind uwtable personality ptr @__C_specific_handler {
b0:
  %v2 = alloca i8
  %v4 = alloca i16, align 128
  %v5 = alloca i8
  call void (...) @llvm.localescape(ptr %v2, ptr %v4, ptr %v5)
  store i8 %v1, ptr %v2
  %v6 = call i16 @see_h(i32 466)
  store volatile i16 %v6, ptr %v4
  %v8 = call i8 @see_b(i32 131)
  store i8 %v8, ptr %v5
  %v10 = load i8, ptr %v5
  %v11 = invoke i8 @step_bb(i32 590, i8 zeroext %v10) nounwind noinline to label %b3 unwind label %b2
b3:
  store i8 %v11, ptr %v5
  %v13 = load i8, ptr %v5
  %v14 = load volatile i16, ptr %v4
  invoke void @step_vbih(i32 701, i8 zeroext %v13, i32 %v0, i16 zeroext %v14) nounwind noinline to label %b6 unwind label %b5
b6:
  %v16 = load volatile i16, ptr %v4
  %v17 = trunc i16 %v16 to i8
  %v18 = load i8, ptr %v5
  %v19 = or i8 %v18, 1
  %v20 = urem i8 %v17, %v19
  store i8 %v20, ptr %v5
  %v22 = call ptr @llvm.localaddress()
  invoke void @f3_finally38(i8 0, ptr %v22) noinline to label %b7 unwind label %b2
b7:
  br label %b9
b5:
  %v24 = cleanuppad within none []
  %v25 = call ptr @llvm.localaddress()
  invoke void @f3_finally38(i8 1, ptr %v25) noinline [ "funclet"(token %v24) ] to label %b8 unwind label %b2
b8:
  cleanupret from %v24 unwind label %b2
b2:
  %v29 = catchswitch within none [label %b10] unwind to caller
b10:
  %v30 = catchpad within %v29 [ptr @f3_filter41]
  catchret from %v30 to label %b11
b11:
  %v32 = load volatile i16, ptr %v4
  %v33 = call i16 @step_hh(i32 808, i16 zeroext %v32) nounwind
  store volatile i16 %v33, ptr %v4
  %v35 = load i32, ptr @g0
  %v36 = load i8, ptr %v5
  %v37 = load i32, ptr @g0
  %v38 = load i32, ptr @g0
  %v39 = load i32, ptr @g0
  invoke void @step_viibiiii(i32 438, i32 %v0, i32 %v35, i8 zeroext %v36, i32 %v0, i32 %v37, i32 %v38, i32 %v39) nounwind noinline to label %b14 unwind label %b13
b14:
  br label %b15
b13:
  %v42 = catchswitch within none [label %b16] unwind to caller
b16:
  %v43 = catchpad within %v42 [ptr @f3_filter45]
  catchret from %v43 to label %b17
b17:
  %v45 = load volatile i16, ptr %v4
  %v46 = load i8, ptr %v5
  %v47 = load i8, ptr %v5
  %v48 = call i8 @step_bhbb(i32 511, i16 zeroext %v45, i8 zeroext %v46, i8 zeroext %v47) nounwind
  store i8 %v48, ptr %v2
  %v50 = load volatile i16, ptr %v4
  %v51 = sext i16 %v50 to i32
  %v52 = xor i32 %v51, -890785669
  store i32 %v52, ptr @g0
  br label %b15
b15:
  %v55 = load i8, ptr %v2
  %v56 = add i8 %v55, 39
  store i8 %v56, ptr %v2
  br label %b9
b9:
  %v59 = load i8, ptr %v2
  %v60 = load volatile i16, ptr %v4
  %v61 = load i8, ptr %v5
  %v62 = load i32, ptr @g0
  call void @see_vbhbi(i32 168, i8 zeroext %v59, i16 zeroext %v60, i8 zeroext %v61, i32 %v62)
  %v64 = load i8, ptr %v5
  %v65 = zext i8 %v64 to i32
  %v66 = and i32 %v65, 65535
  %v67 = sitofp i32 %v66 to double
  %v68 = fadd double %v67, 24.75
  ret double %v68
}

declare i32 @step_iqi(i32, i64, i32)

define internal i64 @f2(i32 %v0, i32 %v1) nounwind uwtable personality ptr @__C_specific_handler {
b0:
  %v2 = alloca i32
  %v4 = alloca i32
  %v6 = alloca double, align 128
  %v7 = alloca i32
  %v8 = alloca double
  %v9 = alloca double
  call void (...) @llvm.localescape(ptr %v2, ptr %v4, ptr %v6, ptr %v7, ptr %v8, ptr %v9)
  store i32 %v0, ptr %v2
  store i32 %v1, ptr %v4
  %v10 = load i32, ptr %v4
  %v11 = and i32 %v10, 65535
  %v12 = sitofp i32 %v11 to double
  %v13 = fadd double %v12, 6.75
  store volatile double %v13, ptr %v6
  %v15 = call i32 @see_i(i32 461)
  store i32 %v15, ptr %v7
  %v17 = load volatile double, ptr %v6
  %v18 = fadd double %v17, 6.5
  store double %v18, ptr %v8
  %v20 = load i32, ptr %v4
  %v21 = and i32 %v20, 65535
  %v22 = sitofp i32 %v21 to double
  %v23 = fadd double %v22, 24.75
  store double %v23, ptr %v9
  %v25 = load i32, ptr @g0
  %v26 = load volatile double, ptr %v6
  %v27 = load volatile double, ptr %v6
  invoke void @step_vidd(i32 970, i32 %v25, double %v26, double %v27) nounwind noinline to label %b3 unwind label %b2
b3:
  %v29 = load i32, ptr %v4
  %v30 = and i32 %v29, 3
  invoke void @load_unless_zero(i32 %v30) noinline to label %b4 unwind label %b2
b4:
  %v32 = load i32, ptr %v7
  %v33 = and i32 %v32, 3
  %v34 = icmp eq i32 %v33, 3
  br i1 %v34, label %b6, label %b8
b6:
  invoke void @RaiseException(i32 -536870681, i32 0, i32 0, ptr null) noinline to label %b8 unwind label %b2
b2:
  %v39 = catchswitch within none [label %b9] unwind to caller
b9:
  %v40 = catchpad within %v39 [ptr @f2_filter28]
  catchret from %v40 to label %b10
b10:
  %v42 = load double, ptr %v8
  %v43 = load volatile double, ptr %v6
  %v44 = load i32, ptr %v2
  %v45 = invoke i32 @step_iddi(i32 246, double %v42, double %v43, i32 %v44) nounwind noinline to label %b13 unwind label %b12
b13:
  store i32 %v45, ptr @g0
  %v47 = load i32, ptr %v7
  %v48 = and i32 %v47, 1
  %v49 = icmp eq i32 %v48, 0
  br i1 %v49, label %b15, label %b11
b15:
  br label %b11
b11:
  %v53 = call ptr @llvm.localaddress()
  call void @f2_finally30(i8 0, ptr %v53)
  %v59 = load volatile double, ptr %v6
  call void @step_vd(i32 354, double %v59) nounwind
  %v61 = load i32, ptr %v4
  %v62 = add i32 %v61, 1068955317
  store i32 %v62, ptr %v4
  br label %b8
b12:
  %v55 = cleanuppad within none []
  %v56 = call ptr @llvm.localaddress()
  call void @f2_finally30(i8 1, ptr %v56) [ "funclet"(token %v55) ]
  cleanupret from %v55 unwind to caller
b8:
  %v65 = load i32, ptr %v4
  %v66 = load volatile double, ptr %v6
  %v67 = load i32, ptr %v7
  %v68 = load double, ptr %v8
  %v69 = load double, ptr %v9
  %v70 = load i32, ptr @g0
  call void @see_vididdi(i32 128, i32 %v65, double %v66, i32 %v67, double %v68, double %v69, i32 %v70)
  %v72 = load i32, ptr %v2
  %v73 = zext i32 %v72 to i64
  %v74 = load i32, ptr @g0
  %v75 = sext i32 %v74 to i64
  %v76 = xor i64 %v73, %v75
  ret i64 %v76
}

declare i32 @see_ii(i32, i32) nounwind

define internal i64 @f1(i32 %v0, i8 %v1) nounwind uwtable personality ptr @__C_specific_handler {
b0:
  %v2 = alloca i8
  %v4 = alloca double, align 32
  call void (...) @llvm.localescape(ptr %v2, ptr %v4)
  store i8 %v1, ptr %v2
  %v5 = load i8, ptr %v2
  %v6 = zext i8 %v5 to i32
  %v7 = and i32 %v6, 65535
  %v8 = sitofp i32 %v7 to double
  %v9 = fadd double %v8, 12.25
  store volatile double %v9, ptr %v4
  %v11 = load i32, ptr @g0
  %v12 = call i32 @see_ii(i32 642, i32 %v11)
  store i32 %v12, ptr @g0
  %v14 = load i32, ptr @g0
  %v15 = load i8, ptr %v2
  invoke void @step_vib(i32 712, i32 %v14, i8 zeroext %v15) nounwind noinline to label %b3 unwind label %b2
b3:
  %v17 = load i8, ptr %v2
  %v18 = sext i8 %v17 to i32
  %v19 = and i32 %v18, 3
  invoke void @divide_by(i32 %v19) noinline to label %b4 unwind label %b2
b4:
  br label %b5
b2:
  %v22 = catchswitch within none [label %b6] unwind to caller
b6:
  %v23 = catchpad within %v22 [ptr @f1_filter23]
  catchret from %v23 to label %b7
b7:
  %v25 = load i8, ptr %v2
  %v26 = call double @f3(i32 1, i8 %v25)
  store volatile double %v26, ptr %v4
  %v28 = load i32, ptr @g0
  %v29 = load i32, ptr @g0
  call void @step_vii(i32 436, i32 %v28, i32 %v29) nounwind
  %v31 = load volatile double, ptr %v4
  %v32 = fsub double %v31, 7.75
  store volatile double %v32, ptr %v4
  %v34 = load i8, ptr %v2
  %v35 = sext i8 %v34 to i64
  %v36 = load i32, ptr @g0
  %v37 = sext i32 %v36 to i64
  %v38 = add i64 %v35, %v37
  ret i64 %v38
b5:
  %v40 = load i8, ptr %v2
  %v41 = load volatile double, ptr %v4
  %v42 = load i32, ptr @g0
  call void @see_vbdi(i32 882, i8 zeroext %v40, double %v41, i32 %v42)
  %v44 = load i32, ptr @g0
  %v45 = zext i32 %v44 to i64
  %v46 = shl i64 %v45, 2
  ret i64 %v46
}

declare void @see_vi(i32, i32) nounwind
declare void @see_viiqdiii(i32, i32, i32, i64, double, i32, i32, i32) nounwind
declare i32 @__C_specific_handler(...)
declare void @llvm.localescape(...) nounwind
declare void @step_vib(i32, i32, i8 zeroext)

define internal void @divide_by(i32 %v0) nounwind noinline uwtable {
b0:
  %v1 = alloca i32
  %v2 = alloca i32
  call void @see_vi(i32 1003, i32 %v0)
  store volatile i32 %v0, ptr %v1
  store volatile i32 1003, ptr %v2
  %v6 = load volatile i32, ptr %v2
  %v7 = load volatile i32, ptr %v1
  %v8 = udiv i32 %v6, %v7
  store volatile i32 %v8, ptr %v1
  ret void
}

define internal i32 @f1_filter23(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f1, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 0)
  %v4 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 1)
  %v5 = load ptr, ptr %v0
  %v6 = load i32, ptr %v5
  store i32 %v6, ptr @g0
  %v8 = load i32, ptr @g0
  %v9 = load volatile double, ptr %v4
  %v10 = load volatile double, ptr %v4
  %v11 = call i32 @see_iidd(i32 557, i32 %v8, double %v9, double %v10)
  store i32 %v11, ptr @g0
  %v13 = load i8, ptr %v3
  %v14 = sub i8 %v13, 40
  store i8 %v14, ptr %v3
  %v16 = load i8, ptr %v3
  %v17 = zext i8 %v16 to i32
  %v18 = and i32 %v17, 1
  %v19 = icmp eq i32 %v18, 0
  br i1 %v19, label %b2, label %b1
b2:
  %v21 = sub i32 %v6, -536870912
  %v22 = icmp ult i32 %v21, 7172963
  br i1 %v22, label %b3, label %b1
b3:
  ret i32 -1
b1:
  ret i32 1
}

declare i32 @see_iidd(i32, i32, double, double) nounwind
declare void @see_vbdi(i32, i8 zeroext, double, i32) nounwind
declare void @step_vidd(i32, i32, double, double)

define internal void @load_unless_zero(i32 %v0) nounwind noinline uwtable {
b0:
  %v1 = alloca i32
  %v2 = alloca ptr
  call void @see_vi(i32 1003, i32 %v0)
  store volatile i32 %v0, ptr %v1
  %v5 = icmp eq i32 %v0, 0
  %v6 = select i1 %v5, ptr null, ptr %v1
  store volatile ptr %v6, ptr %v2
  %v8 = load volatile ptr, ptr %v2
  %v9 = load volatile i32, ptr %v8
  store volatile i32 %v9, ptr %v1
  ret void
}

define internal i32 @f2_filter28(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f2, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 0)
  %v4 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 1)
  %v5 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 2)
  %v6 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 3)
  %v7 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 4)
  %v8 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 5)
  %v9 = load ptr, ptr %v0
  %v10 = load i32, ptr %v9
  store i32 %v10, ptr %v4
  %v12 = load volatile double, ptr %v5
  %v13 = fsub double %v12, 19.5
  store volatile double %v13, ptr %v5
  %v15 = load double, ptr %v8
  call void @see_vd(i32 719, double %v15)
  %v17 = load double, ptr %v7
  %v18 = fadd double %v17, 1.5
  store double %v18, ptr %v7
  %v20 = load i32, ptr %v6
  %v21 = load i32, ptr %v3
  %v22 = icmp ult i32 %v20, %v21
  br i1 %v22, label %b2, label %b1
b2:
  ret i32 0
b1:
  ret i32 1
}

declare void @see_vd(i32, double) nounwind

define internal void @f2_finally30(i8 %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.localrecover(ptr @f2, ptr %v1, i32 0)
  %v3 = call ptr @llvm.localrecover(ptr @f2, ptr %v1, i32 1)
  %v4 = zext i8 %v0 to i32
  store i32 %v4, ptr @g0
  %v6 = load i32, ptr @g0
  %v7 = load i32, ptr %v2
  %v8 = load i32, ptr %v3
  %v9 = load i32, ptr %v3
  call void @see_viiii(i32 823, i32 %v6, i32 %v7, i32 %v8, i32 %v9)
  ret void
}

declare void @see_viiii(i32, i32, i32, i32, i32) nounwind
declare i32 @step_iddi(i32, double, double, i32)
declare void @step_vd(i32, double)
declare void @see_vididdi(i32, i32, double, i32, double, double, i32) nounwind
declare i16 @see_h(i32) nounwind
declare i8 @see_b(i32) nounwind
declare i8 @step_bb(i32, i8 zeroext)

define internal void @f3_finally38(i8 %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.localrecover(ptr @f3, ptr %v1, i32 0)
  %v3 = load i32, ptr @g0
  %v4 = load i8, ptr %v2
  %v5 = call i32 @step_iib(i32 855, i32 %v3, i8 zeroext %v4) nounwind
  store i32 %v5, ptr @g0
  ret void
}

declare i32 @step_iib(i32, i32, i8 zeroext)
declare void @step_vbih(i32, i8 zeroext, i32, i16 zeroext)

define internal i32 @f3_filter41(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f3, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f3, ptr %v2, i32 0)
  %v4 = call ptr @llvm.localrecover(ptr @f3, ptr %v2, i32 1)
  %v5 = call ptr @llvm.localrecover(ptr @f3, ptr %v2, i32 2)
  %v6 = load ptr, ptr %v0
  %v7 = load i32, ptr %v6
  %v8 = load i32, ptr @g0
  %v9 = load volatile i16, ptr %v4
  %v10 = load i32, ptr @g0
  %v11 = load i8, ptr %v3
  %v12 = load i8, ptr %v5
  %v13 = call i8 @see_bihibb(i32 967, i32 %v8, i16 zeroext %v9, i32 %v10, i8 zeroext %v11, i8 zeroext %v12)
  store i8 %v13, ptr %v3
  %v15 = load volatile i16, ptr %v4
  %v16 = zext i16 %v15 to i32
  %v17 = and i32 %v16, 1
  %v18 = icmp eq i32 %v17, 1
  br i1 %v18, label %b2, label %b1
b2:
  %v20 = sub i32 %v7, -536870912
  %v21 = icmp ult i32 %v20, 7172963
  br i1 %v21, label %b3, label %b1
b3:
  ret i32 -1
b1:
  ret i32 1
}

declare i8 @see_bihibb(i32, i32, i16 zeroext, i32, i8 zeroext, i8 zeroext) nounwind
declare i16 @step_hh(i32, i16 zeroext)
declare void @step_viibiiii(i32, i32, i32, i8 zeroext, i32, i32, i32, i32)

define internal i32 @f3_filter45(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f3, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f3, ptr %v2, i32 0)
  %v4 = call ptr @llvm.localrecover(ptr @f3, ptr %v2, i32 2)
  %v5 = load ptr, ptr %v0
  %v6 = load i32, ptr %v5
  %v7 = load i32, ptr @g0
  %v8 = load i32, ptr @g0
  %v9 = load i8, ptr %v4
  %v10 = call i8 @see_biib(i32 597, i32 %v7, i32 %v8, i8 zeroext %v9)
  store i8 %v10, ptr %v3
  ret i32 1
}

declare i8 @see_biib(i32, i32, i32, i8 zeroext) nounwind
declare i8 @step_bhbb(i32, i16 zeroext, i8 zeroext, i8 zeroext)
declare void @see_vbhbi(i32, i8 zeroext, i16 zeroext, i8 zeroext, i32) nounwind
