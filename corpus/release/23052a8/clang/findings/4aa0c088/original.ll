target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

define i32 @f(i32 %v0, i32 %v1, i32 %v2) nounwind noinline uwtable personality ptr @__C_specific_handler {
b0:
  %v3 = alloca i32
  %v5 = alloca i16
  %v6 = alloca i32
  %v7 = alloca i32
  %v8 = alloca i64
  %v28 = alloca ptr
  call void (...) @llvm.localescape(ptr %v3, ptr %v5, ptr %v6, ptr %v7, ptr %v8, ptr %v28)
  store i32 %v2, ptr %v3
  %v9 = call i16 @see_h(i32 53)
  store i16 %v9, ptr %v5
  %v11 = load i32, ptr %v3
  %v12 = xor i32 %v11, 48
  store i32 %v12, ptr %v6
  %v14 = xor i32 %v1, 555523564
  store i32 %v14, ptr %v7
  %v16 = zext i32 %v1 to i64
  %v17 = xor i64 %v16, 10
  store i64 %v17, ptr %v8
  %v19 = load i32, ptr %v6
  %v20 = and i32 %v19, 1
  %v21 = add i32 %v20, 2
  br label %b1
b1:
  %v169 = phi i32 [ %v1, %b0 ], [ %v168, %b2 ]
  %v167 = phi i32 [ %v21, %b0 ], [ %v95, %b2 ]
  %v23 = call ptr @llvm.stacksave.p0()
  %v24 = and i32 %v169, 15
  %v25 = add i32 %v24, 1
  %v26 = alloca i16, i32 %v25
  %v27 = getelementptr inbounds i16, ptr %v26, i32 %v24
  store ptr %v27, ptr %v28
  %v30 = load i64, ptr %v8
  %v31 = trunc i64 %v30 to i16
  %v32 = load i16, ptr %v5
  %v33 = or i16 %v32, 1
  %v34 = urem i16 %v31, %v33
  %v35 = load ptr, ptr %v28
  store volatile i16 %v34, ptr %v35
  %v37 = load i16, ptr %v5
  %v38 = mul i16 %v37, 15
  store i16 %v38, ptr %v5
  %v40 = load ptr, ptr %v28
  %v41 = load volatile i16, ptr %v40
  %v42 = load ptr, ptr %v28
  %v43 = load volatile i16, ptr %v42
  %v44 = invoke i32 @see_ihh(i32 520, i16 zeroext %v41, i16 zeroext %v43) noinline to label %b6 unwind label %b5
b6:
  %v45 = load i16, ptr %v5
  invoke void @step_vh(i32 950, i16 zeroext %v45) nounwind noinline to label %b7 unwind label %b5
b7:
  %v47 = load i16, ptr %v5
  %v48 = load i32, ptr %v6
  %v49 = load i64, ptr %v8
  %v50 = trunc i64 %v49 to i8
  %v51 = load i32, ptr %v7
  %v52 = load i64, ptr %v8
  %v53 = trunc i64 %v52 to i8
  %v54 = invoke i32 @f3(i32 2, i16 %v47, i32 %v44, i32 %v48, i8 %v50, i32 %v51, i8 %v53) noinline to label %b8 unwind label %b5
b8:
  store i32 %v54, ptr %v3
  %v56 = load i32, ptr %v3
  %v57 = and i32 %v56, 3
  invoke void @load_unless_zero(i32 %v57) noinline to label %b9 unwind label %b5
b9:
  br label %b10
b5:
  %v166 = phi i32 [ %v169, %b1 ], [ %v44, %b6 ], [ %v44, %b7 ], [ %v44, %b8 ]
  %v60 = catchswitch within none [label %b11] unwind to caller
b11:
  %v61 = catchpad within %v60 [ptr @f_filter8]
  catchret from %v61 to label %b12
b12:
  %v63 = call i32 @llvm.eh.exceptioncode(token %v61)
  store i32 %v63, ptr %v3
  %v65 = load ptr, ptr %v28
  %v66 = load volatile i16, ptr %v65
  call void @step_vh(i32 597, i16 zeroext %v66) nounwind
  %v68 = load ptr, ptr %v28
  %v69 = load volatile i16, ptr %v68
  %v70 = load i32, ptr %v7
  %v71 = invoke i32 @step_ihi(i32 137, i16 zeroext %v69, i32 %v70) nounwind noinline to label %b15 unwind label %b14
b15:
  store i32 %v71, ptr %v6
  br label %b16
b14:
  %v74 = catchswitch within none [label %b17] unwind to caller
b17:
  %v75 = catchpad within %v74 [ptr null]
  catchret from %v75 to label %b18
b18:
  %v77 = call i32 @llvm.eh.exceptioncode(token %v75)
  store i32 %v77, ptr %v7
  %v79 = load i32, ptr %v6
  %v80 = load i32, ptr %v3
  call void @step_viii(i32 440, i32 %v79, i32 %v0, i32 %v80) nounwind
  %v82 = load i64, ptr %v8
  %v83 = add i64 %v82, 68
  store i64 %v83, ptr %v8
  br label %b16
b16:
  %v86 = load i32, ptr %v3
  %v87 = add i32 %v86, -146824462
  store i32 %v87, ptr %v3
  br label %b10
b10:
  %v168 = phi i32 [ %v44, %b9 ], [ %v166, %b16 ]
  %v90 = load ptr, ptr %v28
  %v91 = load volatile i16, ptr %v90
  call void @see_vh(i32 224, i16 zeroext %v91)
  call void @llvm.stackrestore.p0(ptr %v23)
  br label %b2
b2:
  %v95 = sub i32 %v167, 1
  %v96 = icmp sgt i32 %v95, 0
  br i1 %v96, label %b1, label %b3
b3:
  %v98 = load i64, ptr %v8
  %v99 = load i64, ptr %v8
  %v100 = load i32, ptr %v6
  invoke void @step_vqqi(i32 309, i64 %v98, i64 %v99, i32 %v100) nounwind noinline to label %b21 unwind label %b20
b21:
  %v102 = load i32, ptr %v7
  %v103 = and i32 %v102, 1
  %v104 = icmp eq i32 %v103, 0
  br i1 %v104, label %b23, label %b22
b23:
  %v106 = load i64, ptr %v8
  %v107 = load i16, ptr %v5
  %v108 = invoke i32 @see_iqih(i32 221, i64 %v106, i32 %v0, i16 zeroext %v107) noinline to label %b24 unwind label %b20
b24:
  store i32 %v108, ptr %v6
  br label %b22
b22:
  %v111 = call ptr @llvm.localaddress()
  call void @f_finally16(i8 0, ptr %v111)
  %v117 = load i32, ptr %v7
  %v118 = load i64, ptr %v8
  %v119 = load i32, ptr %v3
  %v120 = load i32, ptr %v6
  %v121 = load i64, ptr %v8
  %v122 = invoke i16 @f2(i32 1, i32 %v117, i64 %v118, i32 %v119, i32 %v120, i64 %v121, i32 %v0) noinline to label %b27 unwind label %b26
b20:
  %v113 = cleanuppad within none []
  %v114 = call ptr @llvm.localaddress()
  call void @f_finally16(i8 1, ptr %v114) [ "funclet"(token %v113) ]
  cleanupret from %v113 unwind to caller
b27:
  store i16 %v122, ptr %v5
  br label %b28
b26:
  %v125 = catchswitch within none [label %b29] unwind to caller
b29:
  %v126 = catchpad within %v125 [ptr null]
  catchret from %v126 to label %b30
b30:
  %v128 = call i32 @llvm.eh.exceptioncode(token %v126)
  store i32 %v128, ptr %v7
  %v130 = load i64, ptr %v8
  call void @see_vqi(i32 617, i64 %v130, i32 %v0)
  %v132 = load i16, ptr %v5
  %v133 = add i16 %v132, 89
  store i16 %v133, ptr %v5
  br label %b28
b28:
  %v136 = load i64, ptr %v8
  %v137 = load i64, ptr %v8
  %v138 = invoke i32 @f1(i32 2, i64 %v136, i64 %v137) noinline to label %b33 unwind label %b32
b33:
  store i32 %v138, ptr %v3
  br label %b34
b32:
  %v141 = catchswitch within none [label %b35] unwind to caller
b35:
  %v142 = catchpad within %v141 [ptr null]
  catchret from %v142 to label %b36
b36:
  %v144 = call i32 @llvm.eh.exceptioncode(token %v142)
  store i32 %v144, ptr %v7
  %v146 = load i32, ptr %v3
  %v147 = load i32, ptr %v7
  %v148 = load i32, ptr %v7
  %v149 = load i32, ptr %v7
  %v150 = call i32 @see_iiiiiiii(i32 174, i32 %v146, i32 %v168, i32 %v147, i32 %v168, i32 %v148, i32 %v0, i32 %v149)
  store i32 %v150, ptr %v6
  %v152 = load i16, ptr %v5
  %v153 = mul i16 %v152, 85
  store i16 %v153, ptr %v5
  br label %b34
b34:
  %v156 = load i32, ptr %v3
  %v157 = load i16, ptr %v5
  %v158 = load i32, ptr %v6
  %v159 = load i32, ptr %v7
  %v160 = load i64, ptr %v8
  call void @see_viihiiq(i32 556, i32 %v168, i32 %v156, i16 zeroext %v157, i32 %v158, i32 %v159, i64 %v160)
  %v162 = load i32, ptr %v6
  %v163 = mul i32 %v162, 97
  ret i32 %v163
}

declare i16 @see_h(i32) nounwind
declare ptr @llvm.stacksave.p0() nounwind
declare i32 @see_ihh(i32, i16 zeroext, i16 zeroext) nounwind
declare void @step_vh(i32, i16 zeroext)

define internal i32 @f3(i32 %v0, i16 %v1, i32 %v2, i32 %v3, i8 %v4, i32 %v5, i8 %v6) nounwind uwtable personality ptr @__C_specific_handler {
b0:
  %v7 = xor i32 %v3, 65
  %v8 = xor i32 %v2, 1484238760
  %v9 = call i32 @see_i(i32 875)
  %v10 = xor i32 %v7, 2
  %v11 = call ptr @llvm.stacksave.p0()
  %v12 = and i32 %v8, 15
  %v13 = add i32 %v12, 1
  %v14 = alloca i32, i32 %v13
  %v15 = getelementptr inbounds i32, ptr %v14, i32 %v12
  %v16 = ashr i32 %v9, 15
  store volatile i32 %v16, ptr %v15
  br label %b1
b1:
  %v47 = phi i32 [ %v3, %b0 ], [ %v49, %b2 ]
  %v46 = phi i32 [ 3, %b0 ], [ %v33, %b2 ]
  %v45 = phi i16 [ %v1, %b0 ], [ %v50, %b2 ]
  %v43 = phi i32 [ %v8, %b0 ], [ %v48, %b2 ]
  %v19 = load volatile i32, ptr %v15
  %v20 = invoke i32 @step_iii(i32 445, i32 %v19, i32 %v10) nounwind noinline to label %b6 unwind label %b5
b6:
  %v21 = zext i8 %v6 to i32
  %v22 = and i32 %v21, 3
  invoke void @load_unless_zero(i32 %v22) noinline to label %b7 unwind label %b5
b7:
  br label %b8
b5:
  %v44 = phi i32 [ %v43, %b1 ], [ %v20, %b6 ]
  %v25 = catchswitch within none [label %b9] unwind to caller
b9:
  %v26 = catchpad within %v25 [ptr null]
  catchret from %v26 to label %b10
b10:
  %v28 = call i16 @step_hibi(i32 912, i32 %v7, i8 zeroext %v4, i32 %v2) nounwind
  call void @step_viii(i32 455, i32 %v9, i32 %v47, i32 %v9) nounwind
  %v30 = mul i32 %v47, 77
  br label %b8
b8:
  %v50 = phi i16 [ %v45, %b7 ], [ %v28, %b10 ]
  %v49 = phi i32 [ %v47, %b7 ], [ %v30, %b10 ]
  %v48 = phi i32 [ %v20, %b7 ], [ %v44, %b10 ]
  br label %b2
b2:
  %v33 = sub i32 %v46, 1
  %v34 = icmp sgt i32 %v33, 0
  br i1 %v34, label %b1, label %b3
b3:
  %v36 = load volatile i32, ptr %v15
  call void @see_vi(i32 336, i32 %v36)
  call void @llvm.stackrestore.p0(ptr %v11)
  call void @see_vhiibibiii(i32 846, i16 zeroext %v50, i32 %v2, i32 %v49, i8 zeroext %v4, i32 %v5, i8 zeroext %v6, i32 %v7, i32 %v48, i32 %v9)
  call void @see_vi(i32 435, i32 %v10)
  %v41 = sub i32 %v9, %v5
  ret i32 %v41
}

declare void @see_vi(i32, i32) nounwind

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

define internal i32 @f_filter8(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 0)
  %v4 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 1)
  %v5 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 2)
  %v6 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 3)
  %v7 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 4)
  %v8 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 5)
  %v9 = load ptr, ptr %v0
  %v10 = load i32, ptr %v9
  store i32 %v10, ptr %v6
  %v12 = load i32, ptr %v3
  %v13 = xor i32 %v12, 2039541339
  store i32 %v13, ptr %v3
  %v15 = load ptr, ptr %v8
  %v16 = load volatile i16, ptr %v15
  call void @step_vh(i32 10, i16 zeroext %v16) nounwind
  %v18 = load i32, ptr %v5
  %v19 = load i64, ptr %v7
  %v20 = trunc i64 %v19 to i32
  %v21 = sub i32 %v18, %v20
  store i32 %v21, ptr %v5
  %v23 = load ptr, ptr %v8
  %v24 = load volatile i16, ptr %v23
  %v25 = load i16, ptr %v4
  %v26 = icmp slt i16 %v24, %v25
  br i1 %v26, label %b2, label %b1
b2:
  ret i32 0
b1:
  ret i32 1
}

declare ptr @llvm.eh.recoverfp(ptr, ptr) nounwind
declare ptr @llvm.localrecover(ptr, ptr, i32) nounwind
declare i32 @llvm.eh.exceptioncode(token) nounwind
declare i32 @step_ihi(i32, i16 zeroext, i32)
declare void @step_viii(i32, i32, i32, i32)
declare void @see_vh(i32, i16 zeroext) nounwind
declare void @llvm.stackrestore.p0(ptr) nounwind

define internal void @f_finally16(i8 %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 2)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 3)
  %v4 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 4)
  %v5 = zext i8 %v0 to i32
  store i32 %v5, ptr %v3
  %v7 = load i64, ptr %v4
  %v8 = add i64 %v7, 56
  store i64 %v8, ptr %v4
  %v10 = load i64, ptr %v4
  %v11 = load i64, ptr %v4
  %v12 = load i32, ptr %v3
  %v13 = load i32, ptr %v3
  %v14 = load i64, ptr %v4
  %v15 = call i32 @see_iqqiiq(i32 580, i64 %v10, i64 %v11, i32 %v12, i32 %v13, i64 %v14)
  store i32 %v15, ptr %v2
  ret void
}

declare i32 @see_iqqiiq(i32, i64, i64, i32, i32, i64) nounwind
declare void @step_vqqi(i32, i64, i64, i32)
declare i32 @see_iqih(i32, i64, i32, i16 zeroext) nounwind
declare ptr @llvm.localaddress() nounwind

define internal i16 @f2(i32 %v0, i32 %v1, i64 %v2, i32 %v3, i32 %v4, i64 %v5, i32 %v6) nounwind noinline uwtable personality ptr @__C_specific_handler {
b0:
  %v7 = xor i32 %v0, 34
  %v8 = call i32 @see_i(i32 553)
  %v9 = add i32 %v8, 72
  invoke void @step_vii(i32 472, i32 %v0, i32 %v0) nounwind noinline to label %b3 unwind label %b2
b3:
  %v11 = zext i32 %v1 to i64
  %v12 = mul i64 %v11, 23
  %v13 = and i32 %v9, 3
  invoke void @load_unless_zero(i32 %v13) noinline to label %b5 unwind label %b2
b2:
  %v28 = phi i64 [ %v2, %b0 ], [ %v12, %b3 ]
  %v16 = catchswitch within none [label %b6] unwind to caller
b6:
  %v17 = catchpad within %v16 [ptr null]
  catchret from %v17 to label %b7
b7:
  %v19 = call i32 @step_iii(i32 258, i32 %v1, i32 %v9) nounwind
  call void @step_vii(i32 937, i32 %v9, i32 %v0) nounwind
  %v21 = add i32 %v1, 91
  br label %b5
b5:
  %v31 = phi i32 [ %v1, %b3 ], [ %v21, %b7 ]
  %v30 = phi i64 [ %v12, %b3 ], [ %v28, %b7 ]
  %v29 = phi i32 [ %v7, %b3 ], [ %v19, %b7 ]
  call void @see_viqiiqiii(i32 814, i32 %v31, i64 %v30, i32 %v3, i32 %v4, i64 %v5, i32 %v6, i32 %v29, i32 %v9)
  %v24 = trunc i32 %v4 to i16
  %v25 = trunc i32 %v6 to i16
  %v26 = xor i16 %v24, %v25
  ret i16 %v26
}

declare void @see_vqi(i32, i64, i32) nounwind

define internal i32 @f1(i32 %v0, i64 %v1, i64 %v2) nounwind noinline uwtable personality ptr @__C_specific_handler {
b0:
  %v3 = alloca i32
  %v5 = alloca i64
  %v7 = alloca i64
  %v9 = alloca i16
  %v10 = alloca i32
  %v11 = alloca i64
  %v12 = alloca i32
  call void (...) @llvm.localescape(ptr %v3, ptr %v5, ptr %v7, ptr %v9, ptr %v10, ptr %v11, ptr %v12)
  store i32 %v0, ptr %v3
  store i64 %v1, ptr %v5
  store i64 %v2, ptr %v7
  %v13 = load i64, ptr %v7
  %v14 = trunc i64 %v13 to i16
  %v15 = xor i16 %v14, 25
  store i16 %v15, ptr %v9
  %v17 = call i32 @see_i(i32 390)
  store i32 %v17, ptr %v10
  %v19 = call i64 @see_q(i32 451)
  store i64 %v19, ptr %v11
  %v21 = call i32 @see_i(i32 264)
  store i32 %v21, ptr %v12
  %v23 = load i32, ptr %v12
  %v24 = load i64, ptr %v5
  %v25 = invoke i64 @step_qiq(i32 503, i32 %v23, i64 %v24) nounwind noinline to label %b3 unwind label %b2
b3:
  store i64 %v25, ptr %v7
  %v27 = load i32, ptr %v12
  %v28 = load i64, ptr %v11
  invoke void @step_viq(i32 621, i32 %v27, i64 %v28) nounwind noinline to label %b6 unwind label %b5
b6:
  %v30 = load i64, ptr %v11
  %v31 = trunc i64 %v30 to i32
  %v32 = and i32 %v31, 3
  invoke void @load_unless_zero(i32 %v32) noinline to label %b7 unwind label %b5
b7:
  br label %b8
b5:
  %v35 = catchswitch within none [label %b9] unwind label %b2
b9:
  %v36 = catchpad within %v35 [ptr @f1_filter32]
  catchret from %v36 to label %b10
b10:
  %v38 = load i16, ptr %v9
  invoke void @step_vh(i32 76, i16 zeroext %v38) nounwind noinline to label %b11 unwind label %b2
b11:
  %v40 = load i32, ptr %v10
  %v41 = mul i32 %v40, 107
  store i32 %v41, ptr %v10
  br label %b8
b8:
  br label %b12
b2:
  %v45 = catchswitch within none [label %b13] unwind to caller
b13:
  %v46 = catchpad within %v45 [ptr null]
  catchret from %v46 to label %b14
b14:
  %v48 = call i32 @llvm.eh.exceptioncode(token %v46)
  store i32 %v48, ptr %v10
  %v50 = load i32, ptr %v10
  %v51 = load i64, ptr %v7
  call void @step_viq(i32 260, i32 %v50, i64 %v51) nounwind
  br label %b12
b12:
  %v54 = load i64, ptr %v7
  %v55 = trunc i64 %v54 to i32
  %v56 = and i32 %v55, 1
  %v57 = icmp eq i32 %v56, 1
  %v58 = load i32, ptr %v12
  %v59 = load i32, ptr %v12
  %v60 = select i1 %v57, i32 %v58, i32 %v59
  store i32 %v60, ptr %v10
  %v62 = load i64, ptr %v5
  %v63 = load i64, ptr %v7
  %v64 = load i16, ptr %v9
  %v65 = load i32, ptr %v10
  %v66 = load i64, ptr %v11
  %v67 = load i32, ptr %v12
  call void @see_vqqhiqi(i32 942, i64 %v62, i64 %v63, i16 zeroext %v64, i32 %v65, i64 %v66, i32 %v67)
  %v69 = load i32, ptr %v12
  %v70 = add i32 %v69, 34
  ret i32 %v70
}

declare i32 @see_iiiiiiii(i32, i32, i32, i32, i32, i32, i32, i32) nounwind
declare void @see_viihiiq(i32, i32, i32, i16 zeroext, i32, i32, i64) nounwind
declare i32 @__C_specific_handler(...)
declare void @llvm.localescape(...) nounwind
declare i32 @see_i(i32) nounwind
declare i64 @see_q(i32) nounwind
declare i64 @step_qiq(i32, i32, i64)
declare void @step_viq(i32, i32, i64)

define internal i32 @f1_filter32(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f1, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 0)
  %v4 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 1)
  %v5 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 2)
  %v6 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 3)
  %v7 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 4)
  %v8 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 5)
  %v9 = call ptr @llvm.localrecover(ptr @f1, ptr %v2, i32 6)
  %v10 = load ptr, ptr %v0
  %v11 = load i32, ptr %v10
  %v12 = load i32, ptr %v9
  %v13 = load i32, ptr %v3
  %v14 = load i64, ptr %v4
  %v15 = load i64, ptr %v8
  %v16 = load i16, ptr %v6
  %v17 = load i32, ptr %v7
  call void @step_viiqqhi(i32 974, i32 %v12, i32 %v13, i64 %v14, i64 %v15, i16 zeroext %v16, i32 %v17) nounwind
  %v19 = load i32, ptr %v9
  %v20 = load i64, ptr %v5
  call void @step_viq(i32 664, i32 %v19, i64 %v20) nounwind
  %v22 = load i32, ptr %v9
  %v23 = load i64, ptr %v4
  call void @step_viq(i32 628, i32 %v22, i64 %v23) nounwind
  ret i32 1
}

declare void @step_viiqqhi(i32, i32, i32, i64, i64, i16 zeroext, i32)
declare void @see_vqqhiqi(i32, i64, i64, i16 zeroext, i32, i64, i32) nounwind
declare void @step_vii(i32, i32, i32)
declare i32 @step_iii(i32, i32, i32)
declare void @see_viqiiqiii(i32, i32, i64, i32, i32, i64, i32, i32, i32) nounwind
declare i16 @step_hibi(i32, i32, i8 zeroext, i32)
declare void @see_vhiibibiii(i32, i16 zeroext, i32, i32, i8 zeroext, i32, i8 zeroext, i32, i32, i32) nounwind
