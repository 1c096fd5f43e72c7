; A filter of a realigned frame writes over the saved xmm6, which looks like a fault of a funclet.
target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

define i32 @f(i32 %v0, i32 %v1) nounwind uwtable personality ptr @__C_specific_handler {
b0:
  %v2 = alloca i32
  %v4 = alloca i32
  %v6 = alloca double, align 128
  %v7 = alloca i8
  %v8 = alloca i64
  %v9 = alloca i8
  %v10 = alloca i32
  %v11 = alloca double
  %v12 = alloca i64
  call void (...) @llvm.localescape(ptr %v10, ptr %v11, ptr %v4, ptr %v7, ptr %v9, ptr %v8, ptr %v2, ptr %v6, ptr %v12)
  store i32 %v0, ptr %v2
  store i32 %v1, ptr %v4
  %v13 = load i32, ptr %v2
  %v14 = and i32 %v13, 65535
  %v15 = sitofp i32 %v14 to double
  %v16 = fadd double %v15, 7.75
  store volatile double %v16, ptr %v6
  %v18 = call i8 @see_b(i32 901)
  store i8 %v18, ptr %v7
  %v20 = load i32, ptr %v4
  %v21 = zext i32 %v20 to i64
  %v22 = xor i64 %v21, 10
  store i64 %v22, ptr %v8
  %v24 = load i8, ptr %v7
  %v25 = xor i8 %v24, 98
  %v26 = load volatile double, ptr %v6
  %v27 = fadd double %v26, 10.0
  %v28 = fadd double %v27, 24.75
  %v29 = call i8 @see_b(i32 442)
  store i8 %v29, ptr %v9
  %v31 = call i32 @see_i(i32 438)
  store i32 %v31, ptr %v10
  %v33 = load i64, ptr %v8
  %v34 = trunc i64 %v33 to i16
  %v35 = xor i16 %v34, 38
  %v36 = call i64 @see_q(i32 682)
  %v37 = fadd double %v27, 14.0
  store double %v37, ptr %v11
  %v39 = call i64 @see_q(i32 621)
  store i64 %v39, ptr %v12
  call void @keep(ptr %v12)
  br label %b1
b1:
  %v43 = load double, ptr %v11
  %v44 = fadd double %v43, 0.75
  store double %v44, ptr %v11
  %v46 = load i64, ptr %v12
  %v47 = load i64, ptr %v8
  %v48 = invoke i16 @step_hqq(i32 67, i64 %v46, i64 %v47) nounwind noinline to label %b2 unwind label %b8
b2:
  %v50 = load double, ptr %v11
  %v51 = fsub double %v50, 10.25
  store double %v51, ptr %v11
  %v53 = load i64, ptr %v12
  %v54 = load i32, ptr %v10
  invoke void @step_vdqi(i32 662, double %v28, i64 %v53, i32 %v54) nounwind noinline to label %b3 unwind label %b10
b3:
  %v57 = load i32, ptr %v10
  invoke void @step_vi(i32 394, i32 %v57) nounwind noinline to label %b4 unwind label %b10
b4:
  %v179 = phi double [ %v27, %b3 ], [ 0.0, %b17 ]
  %v178 = phi i64 [ %v36, %b3 ], [ 0, %b17 ]
  %v172 = phi i16 [ %v48, %b3 ], [ 0, %b17 ]
  %v171 = phi i8 [ %v25, %b3 ], [ 0, %b17 ]
  %v165 = phi double [ %v28, %b3 ], [ 0.0, %b17 ]
  %v60 = load i32, ptr %v2
  %v61 = load i8, ptr %v9
  %v62 = invoke i32 @step_iidb(i32 932, i32 %v60, double %v179, i8 zeroext %v61) nounwind noinline to label %b13 unwind label %b10
b13:
  store i32 %v62, ptr %v4
  %v64 = trunc i64 %v178 to i32
  %v65 = and i32 %v64, 1
  %v66 = icmp eq i32 %v65, 1
  br i1 %v66, label %b15, label %b7
b15:
  invoke void @RaiseException(i32 -536870835, i32 0, i32 0, ptr null) noinline to label %b7 unwind label %b10
b6:
  %v72 = load i32, ptr %v10
  %v73 = load i64, ptr %v12
  %v74 = invoke i32 @step_iihq(i32 145, i32 %v72, i16 zeroext 0, i64 %v73) nounwind noinline to label %b17 unwind label %b8
b17:
  store i32 %v74, ptr %v10
  br label %b4
b8:
  %v77 = cleanuppad within none []
  %v78 = call ptr @llvm.localaddress()
  call void @f_finally11(i8 1, ptr %v78) [ "funclet"(token %v77) ]
  cleanupret from %v77 unwind to caller
b10:
  %v174 = phi i16 [ %v48, %b2 ], [ %v48, %b3 ], [ %v172, %b4 ], [ %v172, %b15 ]
  %v169 = phi i64 [ %v36, %b2 ], [ %v36, %b3 ], [ %v178, %b4 ], [ %v178, %b15 ]
  %v167 = phi double [ %v27, %b2 ], [ %v27, %b3 ], [ %v179, %b4 ], [ %v179, %b15 ]
  %v164 = phi double [ %v28, %b2 ], [ %v28, %b3 ], [ %v165, %b4 ], [ %v165, %b15 ]
  %v81 = catchswitch within none [label %b18] unwind to caller
b18:
  %v82 = catchpad within %v81 [ptr @f_filter15]
  catchret from %v82 to label %b19
b19:
  %v84 = load i64, ptr %v12
  %v85 = load i8, ptr %v7
  %v86 = call i8 @step_bqbh(i32 759, i64 %v84, i8 zeroext %v85, i16 zeroext %v174) nounwind
  %v87 = ashr i16 %v174, 8
  br label %b7
b7:
  %v177 = phi i8 [ %v171, %b13 ], [ %v171, %b15 ], [ %v86, %b19 ]
  %v176 = phi i16 [ %v172, %b13 ], [ %v172, %b15 ], [ %v87, %b19 ]
  %v173 = phi i64 [ %v178, %b13 ], [ %v178, %b15 ], [ %v169, %b19 ]
  %v168 = phi double [ %v179, %b13 ], [ %v179, %b15 ], [ %v167, %b19 ]
  %v166 = phi double [ %v165, %b13 ], [ %v165, %b15 ], [ %v164, %b19 ]
  br label %b20
b20:
  %v90 = load i8, ptr %v7
  %v91 = xor i8 %v90, %v177
  store i8 %v91, ptr %v7
  %v93 = load i32, ptr %v4
  %v94 = load i32, ptr %v4
  call void @step_vbhii(i32 54, i8 zeroext %v177, i16 zeroext %v176, i32 %v93, i32 %v94) nounwind
  br label %b21
b21:
  %v97 = load i64, ptr %v12
  %v98 = load double, ptr %v11
  %v99 = load i32, ptr %v4
  %v100 = load i64, ptr %v8
  %v101 = load double, ptr %v11
  %v102 = invoke i8 @step_bqdiqqd(i32 576, i64 %v97, double %v98, i32 %v99, i64 %v100, i64 %v173, double %v101) nounwind noinline to label %b22 unwind label %b28
b22:
  %v104 = load i64, ptr %v8
  %v105 = load i64, ptr %v12
  %v106 = xor i64 %v104, %v105
  store i64 %v106, ptr %v8
  %v108 = load i32, ptr %v2
  %v109 = invoke i32 @step_ii(i32 646, i32 %v108) nounwind noinline to label %b31 unwind label %b30
b31:
  store i32 %v109, ptr %v10
  br label %b23
b23:
  %v175 = phi i8 [ %v102, %b31 ], [ %v170, %b34 ]
  %v112 = fsub double %v168, 18.75
  %v113 = load i32, ptr %v4
  call void @step_vi(i32 346, i32 %v113) nounwind
  br label %b24
b24:
  %v116 = load i64, ptr %v12
  %v117 = load i64, ptr %v12
  %v118 = call i64 @step_qqqb(i32 937, i64 %v116, i64 %v117, i8 zeroext %v175) nounwind
  br label %b25
b25:
  %v120 = or i16 %v176, 1
  %v121 = udiv i16 %v176, %v120
  %v122 = load i64, ptr %v12
  %v123 = load i8, ptr %v7
  %v124 = load i32, ptr %v10
  call void @step_vqbid(i32 834, i64 %v122, i8 zeroext %v123, i32 %v124, double %v112) nounwind
  br label %b27
b28:
  %v128 = cleanuppad within none []
  %v129 = call ptr @llvm.localaddress()
  invoke void @f_finally24(i8 1, ptr %v129) noinline [ "funclet"(token %v128) ] to label %b32 unwind label %b30
b32:
  cleanupret from %v128 unwind label %b30
b30:
  %v170 = phi i8 [ %v102, %b22 ], [ %v177, %b28 ], [ %v177, %b32 ]
  %v132 = catchswitch within none [label %b33] unwind to caller
b33:
  %v133 = catchpad within %v132 [ptr @f_filter26]
  catchret from %v133 to label %b34
b34:
  %v135 = call i32 @llvm.eh.exceptioncode(token %v133)
  store i32 %v135, ptr %v10
  %v137 = load i64, ptr %v12
  %v138 = load i32, ptr %v2
  call void @step_vqi(i32 544, i64 %v137, i32 %v138) nounwind
  %v140 = load i8, ptr %v9
  %v141 = xor i8 %v140, 92
  store i8 %v141, ptr %v9
  br label %b23
b27:
  %v144 = load i8, ptr %v9
  %v145 = trunc i64 %v118 to i8
  %v146 = load i8, ptr %v7
  %v147 = load double, ptr %v11
  %v148 = call i64 @f1(i32 2, i8 %v144, i8 %v145, i8 %v146, double %v147)
  store i64 %v148, ptr %v12
  %v150 = load i32, ptr %v4
  %v151 = load volatile double, ptr %v6
  %v152 = load i8, ptr %v7
  %v153 = load i64, ptr %v8
  %v154 = load i8, ptr %v9
  %v155 = load i32, ptr %v10
  call void @see_vidbqbddbi(i32 689, i32 %v150, double %v151, i8 zeroext %v152, i64 %v153, i8 zeroext %v175, double %v112, double %v166, i8 zeroext %v154, i32 %v155)
  %v157 = load double, ptr %v11
  %v158 = load i64, ptr %v12
  call void @see_vhqdq(i32 412, i16 zeroext %v121, i64 %v118, double %v157, i64 %v158)
  %v160 = load i32, ptr %v2
  %v161 = lshr i32 %v160, 10
  ret i32 %v161
}

declare i8 @see_b(i32) nounwind
declare i32 @see_i(i32) nounwind
declare i64 @see_q(i32) nounwind
declare void @keep(ptr) nounwind
declare i16 @step_hqq(i32, i64, i64)
declare void @step_vdqi(i32, double, i64, i32)
declare void @step_vi(i32, i32)
declare i32 @step_iidb(i32, i32, double, i8 zeroext)
declare void @RaiseException(i32, i32, i32, ptr)
declare i32 @step_iihq(i32, i32, i16 zeroext, i64)

define internal void @f_finally11(i8 %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 0)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 1)
  %v4 = load double, ptr %v3
  %v5 = load double, ptr %v3
  %v6 = call i32 @see_idd(i32 445, double %v4, double %v5)
  store i32 %v6, ptr %v2
  ret void
}

declare ptr @llvm.localrecover(ptr, ptr, i32) nounwind
declare i32 @see_idd(i32, double, double) nounwind
declare ptr @llvm.localaddress() nounwind

define internal i32 @f_filter15(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 2)
  %v4 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 3)
  %v5 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 4)
  %v6 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 0)
  %v7 = load ptr, ptr %v0
  %v8 = load i32, ptr %v7
  %v9 = load i8, ptr %v5
  %v10 = load i8, ptr %v4
  %v11 = call i32 @see_ibb(i32 196, i8 zeroext %v9, i8 zeroext %v10)
  store i32 %v11, ptr %v6
  %v13 = load i8, ptr %v5
  %v14 = sext i8 %v13 to i32
  %v15 = and i32 %v14, 1
  %v16 = icmp eq i32 %v15, 1
  %v17 = load i32, ptr %v3
  %v18 = load i32, ptr %v3
  %v19 = select i1 %v16, i32 %v17, i32 %v18
  store i32 %v19, ptr %v3
  ret i32 1
}

declare ptr @llvm.eh.recoverfp(ptr, ptr) nounwind
declare i32 @see_ibb(i32, i8 zeroext, i8 zeroext) nounwind
declare i8 @step_bqbh(i32, i64, i8 zeroext, i16 zeroext)
declare void @step_vbhii(i32, i8 zeroext, i16 zeroext, i32, i32)
declare i8 @step_bqdiqqd(i32, i64, double, i32, i64, i64, double)
declare i32 @step_ii(i32, i32)
declare i64 @step_qqqb(i32, i64, i64, i8 zeroext)
declare void @step_vqbid(i32, i64, i8 zeroext, i32, double)

define internal void @f_finally24(i8 %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 3)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 5)
  %v4 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 0)
  %v5 = zext i8 %v0 to i32
  store i32 %v5, ptr %v4
  %v7 = load i64, ptr %v3
  %v8 = call i8 @see_bq(i32 317, i64 %v7)
  store i8 %v8, ptr %v2
  ret void
}

declare i8 @see_bq(i32, i64) nounwind

define internal i32 @f_filter26(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 6)
  %v4 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 7)
  %v5 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 0)
  %v6 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 8)
  %v7 = load ptr, ptr %v0
  %v8 = load i32, ptr %v7
  %v9 = load i64, ptr %v6
  %v10 = load volatile double, ptr %v4
  call void @see_vqd(i32 146, i64 %v9, double %v10)
  %v12 = load i32, ptr %v5
  %v13 = load i32, ptr %v3
  %v14 = icmp ult i32 %v12, %v13
  br i1 %v14, label %b2, label %b1
b2:
  %v16 = sub i32 %v8, -536870912
  %v17 = icmp ult i32 %v16, 7172963
  br i1 %v17, label %b3, label %b1
b3:
  ret i32 -1
b1:
  ret i32 1
}

declare void @see_vqd(i32, i64, double) nounwind
declare i32 @llvm.eh.exceptioncode(token) nounwind
declare void @step_vqi(i32, i64, i32)

define internal i64 @f1(i32 %v0, i8 %v1, i8 %v2, i8 %v3, double %v4) nounwind uwtable personality ptr @__C_specific_handler {
b0:
  %v5 = alloca i8
  %v7 = alloca double, align 128
  %v8 = alloca i32
  call void (...) @llvm.localescape(ptr %v5, ptr %v8)
  store i8 %v1, ptr %v5
  %v9 = fadd double %v4, 8.5
  store volatile double %v9, ptr %v7
  %v11 = xor i32 %v0, 72
  store i32 %v11, ptr %v8
  call void @keep(ptr %v8)
  %v14 = load i32, ptr %v8
  %v15 = load i8, ptr %v5
  %v16 = invoke i32 @step_iib(i32 162, i32 %v14, i8 zeroext %v15) nounwind noinline to label %b3 unwind label %b2
b3:
  store i32 %v16, ptr %v8
  br label %b4
b2:
  %v19 = catchswitch within none [label %b5] unwind to caller
b5:
  %v20 = catchpad within %v19 [ptr @f1_filter36]
  catchret from %v20 to label %b6
b6:
  %v22 = load i32, ptr %v8
  %v23 = load i32, ptr %v8
  %v24 = load i32, ptr %v8
  call void @step_viii(i32 232, i32 %v22, i32 %v23, i32 %v24) nounwind
  br label %b4
b4:
  %v27 = load i8, ptr %v5
  %v28 = zext i8 %v27 to i32
  %v29 = and i32 %v28, 1
  %v30 = icmp eq i32 %v29, 0
  br i1 %v30, label %b8, label %b7
b8:
  %v32 = load i32, ptr %v8
  %v33 = add i32 %v32, -591020728
  store i32 %v33, ptr %v8
  %v35 = load i32, ptr %v8
  %v36 = call i8 @step_bdid(i32 537, double %v4, i32 %v35, double %v4) nounwind
  br label %b7
b7:
  %v46 = phi i8 [ %v3, %b4 ], [ %v36, %b8 ]
  %v38 = load i8, ptr %v5
  %v39 = load volatile double, ptr %v7
  %v40 = load i32, ptr %v8
  call void @see_vbbbddi(i32 387, i8 zeroext %v38, i8 zeroext %v2, i8 zeroext %v46, double %v4, double %v39, i32 %v40)
  %v42 = zext i8 %v2 to i64
  %v43 = xor i64 %v42, -5608600606993479025
  ret i64 %v43
}

declare void @see_vidbqbddbi(i32, i32, double, i8 zeroext, i64, i8 zeroext, double, double, i8 zeroext, i32) nounwind
declare void @see_vhqdq(i32, i16 zeroext, i64, double, i64) nounwind
declare i32 @__C_specific_handler(...)
declare void @llvm.localescape(...) nounwind
declare i32 @step_iib(i32, i32, i8 zeroext)

define internal i32 @f1_filter36(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f1, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 0)
  %v4 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 1)
  %v5 = load ptr, ptr %v0
  %v6 = load i32, ptr %v5
  %v7 = load i32, ptr %v4
  %v8 = load i8, ptr %v3
  %v9 = call i8 @see_bib(i32 967, i32 %v7, i8 zeroext %v8)
  store i8 %v9, ptr %v3
  ret i32 1
}

declare i8 @see_bib(i32, i32, i8 zeroext) nounwind
declare void @step_viii(i32, i32, i32, i32)
declare i8 @step_bdid(i32, double, i32, double)
declare void @see_vbbbddi(i32, i8 zeroext, i8 zeroext, i8 zeroext, double, double, i32) nounwind
