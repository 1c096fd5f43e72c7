target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

@g1 = global i32 0

define i32 @f(i32 %v0, i32 %v1, i32 %v2) nounwind uwtable personality ptr @__C_specific_handler {
b0:
  %v3 = alloca i32
  %v5 = alloca i32
  %v7 = alloca i8
  %v8 = alloca i8
  %v9 = alloca i32
  %v10 = alloca double
  call void (...) @llvm.localescape(ptr %v8, ptr %v10, ptr %v3, ptr %v5, ptr %v9, ptr %v7)
  store i32 %v1, ptr %v3
  store i32 %v2, ptr %v5
  %v11 = and i32 %v0, 65535
  %v12 = sitofp i32 %v11 to double
  %v13 = fadd double %v12, 16.0
  %v14 = call i8 @see_b(i32 747)
  store i8 %v14, ptr %v7
  %v16 = call i64 @see_q(i32 602)
  %v17 = load i8, ptr %v7
  %v18 = xor i8 %v17, 17
  store i8 %v18, ptr %v8
  %v20 = load i8, ptr %v8
  %v21 = xor i8 %v20, 51
  %v22 = call i8 @see_b(i32 584)
  %v23 = xor i32 %v0, 304159195
  store i32 %v23, ptr %v9
  %v25 = load i32, ptr %v9
  %v26 = and i32 %v25, 65535
  %v27 = sitofp i32 %v26 to double
  %v28 = fadd double %v27, 3.0
  store double %v28, ptr %v10
  %v30 = fadd double %v13, 8.0
  %v31 = fadd double %v30, 14.25
  %v32 = call i64 @see_q(i32 651)
  %v33 = load i32, ptr %v9
  %v34 = and i32 %v33, 1
  %v35 = add i32 %v34, 2
  br label %b1
b1:
  %v203 = phi i8 [ %v22, %b0 ], [ %v181, %b2 ]
  %v188 = phi i32 [ %v35, %b0 ], [ %v54, %b2 ]
  %v37 = load i32, ptr %v3
  %v38 = and i32 %v37, 65535
  %v39 = sitofp i32 %v38 to double
  %v40 = fcmp olt double %v39, %v13
  br i1 %v40, label %b6, label %b5
b6:
  %v42 = sub i8 %v203, 69
  br label %b5
b5:
  %v181 = phi i8 [ %v203, %b1 ], [ %v42, %b6 ]
  %v44 = load i32, ptr @g1
  %v45 = load double, ptr %v10
  invoke void @step_vid(i32 239, i32 %v44, double %v45) nounwind noinline to label %b8 unwind label %b7
b8:
  %v47 = call ptr @llvm.localaddress()
  call void @f_finally3(i8 0, ptr %v47)
  br label %b2
b7:
  %v49 = cleanuppad within none []
  %v50 = call ptr @llvm.localaddress()
  call void @f_finally3(i8 1, ptr %v50) [ "funclet"(token %v49) ]
  cleanupret from %v49 unwind to caller
b2:
  %v54 = sub i32 %v188, 1
  %v55 = icmp sgt i32 %v54, 0
  br i1 %v55, label %b1, label %b3
b3:
  br label %b9
b9:
  %v58 = load i32, ptr @g1
  %v59 = invoke i8 @step_bi(i32 803, i32 %v58) nounwind noinline to label %b18 unwind label %b17
b18:
  store i8 %v59, ptr %v7
  %v61 = load i32, ptr %v3
  %v62 = and i32 %v61, 1
  %v63 = icmp eq i32 %v62, 0
  br i1 %v63, label %b13, label %b10
b10:
  %v67 = load i8, ptr %v8
  %v68 = add i8 %v67, 16
  store i8 %v68, ptr %v8
  %v70 = load i32, ptr @g1
  %v71 = load double, ptr %v10
  %v72 = load i32, ptr %v3
  %v73 = invoke i32 @step_iidqdid(i32 466, i32 %v70, double %v30, i64 %v32, double %v71, i32 %v72, double %v30) nounwind noinline to label %b22 unwind label %b21
b22:
  store i32 %v73, ptr %v9
  br label %b11
b11:
  %v76 = load i8, ptr %v8
  %v77 = xor i8 %v21, %v76
  %v78 = load i32, ptr @g1
  %v79 = invoke i8 @step_bi(i32 42, i32 %v78) nounwind noinline to label %b23 unwind label %b21
b23:
  store i8 %v79, ptr %v7
  %v81 = sext i8 %v77 to i32
  %v82 = and i32 %v81, 1
  %v83 = icmp eq i32 %v82, 1
  br i1 %v83, label %b13, label %b12
b12:
  %v211 = phi double [ %v31, %b23 ], [ %v199, %b27 ]
  %v198 = phi i32 [ 2, %b23 ], [ %v98, %b27 ]
  %v186 = phi double [ %v13, %b23 ], [ %v194, %b27 ]
  %v184 = phi i8 [ %v77, %b23 ], [ %v193, %b27 ]
  %v183 = phi double [ %v30, %b23 ], [ %v192, %b27 ]
  %v180 = phi i64 [ %v32, %b23 ], [ %v210, %b27 ]
  %v171 = phi i64 [ %v16, %b23 ], [ %v178, %b27 ]
  %v169 = phi i8 [ %v21, %b23 ], [ %v177, %b27 ]
  %v165 = phi i32 [ %v0, %b23 ], [ %v167, %b27 ]
  %v87 = fadd double %v211, 8.5
  %v88 = load i32, ptr @g1
  %v89 = load double, ptr %v10
  %v90 = invoke i64 @step_qidd(i32 749, i32 %v88, double %v89, double %v87) nounwind noinline to label %b13 unwind label %b17
b13:
  %v210 = phi i64 [ %v32, %b18 ], [ %v32, %b23 ], [ %v90, %b12 ], [ %v187, %b32 ]
  %v202 = phi i32 [ 2, %b18 ], [ 2, %b23 ], [ %v198, %b12 ], [ %v179, %b32 ]
  %v199 = phi double [ %v31, %b18 ], [ %v31, %b23 ], [ %v87, %b12 ], [ %v176, %b32 ]
  %v194 = phi double [ %v13, %b18 ], [ %v13, %b23 ], [ %v186, %b12 ], [ %v175, %b32 ]
  %v193 = phi i8 [ %v181, %b18 ], [ %v77, %b23 ], [ %v184, %b12 ], [ %v174, %b32 ]
  %v192 = phi double [ %v30, %b18 ], [ %v30, %b23 ], [ %v183, %b12 ], [ %v173, %b32 ]
  %v178 = phi i64 [ %v16, %b18 ], [ %v16, %b23 ], [ %v171, %b12 ], [ %v111, %b32 ]
  %v177 = phi i8 [ %v21, %b18 ], [ %v21, %b23 ], [ %v169, %b12 ], [ %v166, %b32 ]
  %v167 = phi i32 [ %v0, %b18 ], [ %v0, %b23 ], [ %v165, %b12 ], [ %v163, %b32 ]
  %v92 = load i32, ptr @g1
  %v93 = load i8, ptr %v7
  %v94 = load i32, ptr @g1
  %v95 = load i32, ptr %v5
  %v96 = invoke i8 @step_bibqii(i32 114, i32 %v92, i8 zeroext %v93, i64 %v210, i32 %v94, i32 %v95) nounwind noinline to label %b27 unwind label %b21
b27:
  store i8 %v96, ptr %v8
  %v98 = sub i32 %v202, 1
  %v99 = icmp sgt i32 %v202, 0
  br i1 %v99, label %b12, label %b16
b15:
  %v104 = invoke i8 @step_bb(i32 857, i8 zeroext 0) nounwind noinline to label %b16 unwind label %b17
b17:
  %v187 = phi i64 [ %v32, %b9 ], [ %v180, %b12 ], [ 0, %b15 ]
  %v179 = phi i32 [ 2, %b9 ], [ %v198, %b12 ], [ 0, %b15 ]
  %v176 = phi double [ %v31, %b9 ], [ %v87, %b12 ], [ 0.0, %b15 ]
  %v175 = phi double [ %v13, %b9 ], [ %v186, %b12 ], [ 0.0, %b15 ]
  %v174 = phi i8 [ %v181, %b9 ], [ %v184, %b12 ], [ 0, %b15 ]
  %v173 = phi double [ %v30, %b9 ], [ %v183, %b12 ], [ 0.0, %b15 ]
  %v166 = phi i8 [ %v21, %b9 ], [ %v169, %b12 ], [ 0, %b15 ]
  %v163 = phi i32 [ %v0, %b9 ], [ %v165, %b12 ], [ %v0, %b15 ]
  %v106 = catchswitch within none [label %b31] unwind to caller
b31:
  %v107 = catchpad within %v106 [ptr @f_filter13]
  catchret from %v107 to label %b32
b32:
  %v109 = load i32, ptr @g1
  %v110 = load i32, ptr %v9
  %v111 = call i64 @step_qii(i32 794, i32 %v109, i32 %v110) nounwind
  br label %b13
b21:
  %v197 = phi double [ %v31, %b10 ], [ %v31, %b11 ], [ %v199, %b13 ]
  %v196 = phi i8 [ %v181, %b10 ], [ %v77, %b11 ], [ %v193, %b13 ]
  %v195 = phi i64 [ %v32, %b10 ], [ %v32, %b11 ], [ %v210, %b13 ]
  %v185 = phi double [ %v13, %b10 ], [ %v13, %b11 ], [ %v194, %b13 ]
  %v182 = phi double [ %v30, %b10 ], [ %v30, %b11 ], [ %v192, %b13 ]
  %v170 = phi i64 [ %v16, %b10 ], [ %v16, %b11 ], [ %v178, %b13 ]
  %v168 = phi i8 [ %v21, %b10 ], [ %v21, %b11 ], [ %v177, %b13 ]
  %v164 = phi i32 [ %v0, %b10 ], [ %v0, %b11 ], [ %v167, %b13 ]
  %v113 = catchswitch within none [label %b33] unwind to caller
b33:
  %v114 = catchpad within %v113 [ptr @f_filter17]
  catchret from %v114 to label %b34
b34:
  %v116 = load i32, ptr @g1
  %v117 = load double, ptr %v10
  call void @step_vidbqd(i32 798, i32 %v116, double %v197, i8 zeroext %v196, i64 %v195, double %v117) nounwind
  br label %b16
b16:
  %v209 = phi double [ %v194, %b27 ], [ 0.0, %b15 ], [ %v185, %b34 ]
  %v208 = phi i8 [ %v193, %b27 ], [ %v104, %b15 ], [ %v196, %b34 ]
  %v207 = phi i64 [ %v210, %b27 ], [ 0, %b15 ], [ %v195, %b34 ]
  %v206 = phi double [ %v192, %b27 ], [ 0.0, %b15 ], [ %v182, %b34 ]
  %v191 = phi i64 [ %v178, %b27 ], [ 0, %b15 ], [ %v170, %b34 ]
  %v190 = phi i8 [ %v177, %b27 ], [ 0, %b15 ], [ %v168, %b34 ]
  %v189 = phi double [ %v199, %b27 ], [ 0.0, %b15 ], [ %v197, %b34 ]
  %v172 = phi i32 [ %v167, %b27 ], [ %v0, %b15 ], [ %v164, %b34 ]
  %v120 = load i32, ptr %v5
  %v121 = invoke i32 @f1(i32 1, double %v209, i8 %v208, i64 %v207, i32 %v120, double %v206, i64 %v207) noinline to label %b37 unwind label %b36
b37:
  store i32 %v121, ptr %v5
  br label %b38
b36:
  %v124 = catchswitch within none [label %b39] unwind to caller
b39:
  %v125 = catchpad within %v124 [ptr null]
  catchret from %v125 to label %b40
b40:
  %v127 = load i32, ptr @g1
  %v128 = load i32, ptr @g1
  %v129 = load i32, ptr @g1
  %v130 = load i32, ptr @g1
  call void @see_viiiqi(i32 483, i32 %v127, i32 %v128, i32 %v129, i64 %v207, i32 %v130)
  %v132 = load double, ptr %v10
  %v133 = invoke i32 @step_idqd(i32 859, double %v132, i64 %v207, double %v206) nounwind noinline to label %b43 unwind label %b42
b43:
  store i32 %v133, ptr %v5
  %v135 = load i32, ptr %v3
  %v136 = and i32 %v135, 3
  invoke void @divide_by(i32 %v136) noinline to label %b45 unwind label %b42
b42:
  %v139 = catchswitch within none [label %b46] unwind to caller
b46:
  %v140 = catchpad within %v139 [ptr null]
  catchret from %v140 to label %b47
b47:
  %v142 = load i32, ptr %v3
  %v143 = call i64 @see_qiq(i32 160, i32 %v142, i64 %v191)
  %v144 = fadd double %v209, 1.75
  br label %b45
b45:
  %v201 = phi double [ %v209, %b43 ], [ %v144, %b47 ]
  %v200 = phi i64 [ %v191, %b43 ], [ %v143, %b47 ]
  %v146 = load i32, ptr %v5
  %v147 = xor i32 %v146, %v172
  store i32 %v147, ptr %v5
  br label %b38
b38:
  %v205 = phi double [ %v209, %b37 ], [ %v201, %b45 ]
  %v204 = phi i64 [ %v191, %b37 ], [ %v200, %b45 ]
  %v150 = load i32, ptr %v3
  %v151 = load i32, ptr %v5
  %v152 = load i8, ptr %v7
  %v153 = load i8, ptr %v8
  %v154 = load i32, ptr %v9
  call void @see_viidbqbbbi(i32 554, i32 %v150, i32 %v151, double %v205, i8 zeroext %v152, i64 %v204, i8 zeroext %v153, i8 zeroext %v190, i8 zeroext %v208, i32 %v154)
  %v156 = load double, ptr %v10
  %v157 = load i32, ptr @g1
  call void @see_vdddqi(i32 338, double %v156, double %v206, double %v189, i64 %v207, i32 %v157)
  %v159 = zext i8 %v190 to i32
  %v160 = add i32 %v159, 62
  ret i32 %v160
}

declare i8 @see_b(i32) nounwind
declare i64 @see_q(i32) nounwind

define internal void @f_finally3(i8 %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 0)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v1, i32 1)
  %v4 = zext i8 %v0 to i32
  store i32 %v4, ptr @g1
  %v6 = load i8, ptr %v2
  %v7 = load double, ptr %v3
  %v8 = load i32, ptr @g1
  call void @see_vbdi(i32 843, i8 zeroext %v6, double %v7, i32 %v8)
  ret void
}

declare ptr @llvm.localrecover(ptr, ptr, i32) nounwind
declare void @see_vbdi(i32, i8 zeroext, double, i32) nounwind
declare void @step_vid(i32, i32, double)
declare ptr @llvm.localaddress() nounwind
declare i8 @step_bi(i32, i32)
declare i32 @step_iidqdid(i32, i32, double, i64, double, i32, double)
declare i64 @step_qidd(i32, i32, double, double)
declare i8 @step_bibqii(i32, i32, i8 zeroext, i64, i32, i32)
declare i8 @step_bb(i32, i8 zeroext)

define internal i32 @f_filter13(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 2)
  %v4 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 3)
  %v5 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 4)
  %v6 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 1)
  %v7 = load ptr, ptr %v0
  %v8 = load i32, ptr %v7
  %v9 = load i32, ptr %v5
  %v10 = and i32 %v9, 65535
  %v11 = sitofp i32 %v10 to double
  %v12 = fsub double %v11, 5.25
  store double %v12, ptr %v6
  %v14 = load i32, ptr %v3
  %v15 = load i32, ptr %v5
  call void @see_vii(i32 552, i32 %v14, i32 %v15)
  %v17 = load i32, ptr %v4
  %v18 = and i32 %v17, 1
  %v19 = icmp eq i32 %v18, 1
  br i1 %v19, label %b2, label %b1
b2:
  ret i32 0
b1:
  ret i32 1
}

declare ptr @llvm.eh.recoverfp(ptr, ptr) nounwind
declare void @see_vii(i32, i32, i32) nounwind
declare i64 @step_qii(i32, i32, i32)

define internal i32 @f_filter17(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 3)
  %v4 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 5)
  %v5 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 0)
  %v6 = call ptr @llvm.localrecover(ptr @f, ptr %v2, i32 1)
  %v7 = load ptr, ptr %v0
  %v8 = load i32, ptr %v7
  store i32 %v8, ptr @g1
  %v10 = load i32, ptr %v3
  %v11 = load i32, ptr @g1
  %v12 = load i8, ptr %v5
  call void @see_viib(i32 197, i32 %v10, i32 %v11, i8 zeroext %v12)
  %v14 = load double, ptr %v6
  %v15 = fadd double %v14, 19.25
  store double %v15, ptr %v6
  %v17 = load i8, ptr %v4
  %v18 = sext i8 %v17 to i32
  %v19 = and i32 %v18, 1
  %v20 = icmp eq i32 %v19, 0
  br i1 %v20, label %b2, label %b1
b2:
  ret i32 0
b1:
  ret i32 1
}

declare void @see_viib(i32, i32, i32, i8 zeroext) nounwind
declare void @step_vidbqd(i32, i32, double, i8 zeroext, i64, double)

define internal i32 @f1(i32 %v0, double %v1, i8 %v2, i64 %v3, i32 %v4, double %v5, i64 %v6) nounwind noinline uwtable personality ptr @__C_specific_handler {
b0:
  %v7 = alloca i32
  %v9 = alloca i64
  %v11 = alloca i32
  %v13 = alloca i64
  %v15 = alloca i32
  %v16 = alloca i32
  %v17 = alloca i64
  call void (...) @llvm.localescape(ptr %v9, ptr %v13, ptr %v17, ptr %v7, ptr %v11, ptr %v15, ptr %v16)
  store i32 %v0, ptr %v7
  store i64 %v3, ptr %v9
  store i32 %v4, ptr %v11
  store i64 %v6, ptr %v13
  %v18 = call i32 @see_i(i32 474)
  %v19 = call i32 @see_i(i32 59)
  store i32 %v19, ptr %v15
  %v21 = fadd double %v1, 23.25
  %v22 = call i32 @see_i(i32 652)
  store i32 %v22, ptr %v16
  %v24 = load i64, ptr %v9
  %v25 = xor i64 %v24, 44
  store i64 %v25, ptr %v17
  %v27 = fadd double %v5, 1.75
  %v28 = call i16 @see_h(i32 984)
  %v29 = fadd double %v21, 6.0
  %v30 = call i64 @see_q(i32 201)
  %v31 = load i32, ptr %v16
  %v32 = xor i32 %v31, 36
  %v33 = fadd double %v29, 3.75
  %v34 = load i32, ptr %v15
  %v35 = call double @f2(i32 1, i32 %v34)
  br label %b1
b1:
  %v37 = load i32, ptr %v16
  %v38 = load i32, ptr %v15
  %v39 = add i32 %v37, %v38
  store i32 %v39, ptr %v16
  %v41 = load i32, ptr @g1
  %v42 = invoke i32 @step_iid(i32 992, i32 %v41, double %v27) nounwind noinline to label %b2 unwind label %b7
b2:
  %v91 = phi double [ %v27, %b1 ], [ 0.0, %b11 ]
  %v90 = phi double [ %v21, %b1 ], [ 0.0, %b11 ]
  %v89 = phi i32 [ %v18, %b1 ], [ 0, %b11 ]
  %v88 = phi double [ %v35, %b1 ], [ %v1, %b11 ]
  %v87 = phi i16 [ %v28, %b1 ], [ 0, %b11 ]
  %v86 = phi i64 [ %v30, %b1 ], [ 0, %b11 ]
  %v85 = phi i32 [ %v42, %b1 ], [ 0, %b11 ]
  %v84 = phi double [ %v33, %b1 ], [ 0.0, %b11 ]
  %v44 = fsub double %v91, 14.25
  %v45 = load i32, ptr @g1
  invoke void @step_vid(i32 693, i32 %v45, double %v90) nounwind noinline to label %b3 unwind label %b9
b3:
  %v48 = load i32, ptr @g1
  %v49 = load i32, ptr %v15
  call void @step_viii(i32 727, i32 %v48, i32 %v89, i32 %v49) nounwind
  br label %b6
b5:
  %v53 = load i32, ptr @g1
  %v54 = load i64, ptr %v13
  %v55 = invoke i32 @step_iidq(i32 992, i32 %v53, double %v5, i64 %v54) nounwind noinline to label %b11 unwind label %b7
b11:
  store i32 %v55, ptr %v16
  br label %b2
b7:
  %v58 = cleanuppad within none []
  %v59 = call ptr @llvm.localaddress()
  invoke void @f1_finally36(i8 1, ptr %v59) noinline [ "funclet"(token %v58) ] to label %b12 unwind label %b9
b12:
  cleanupret from %v58 unwind label %b9
b9:
  %v62 = cleanuppad within none []
  %v63 = call ptr @llvm.localaddress()
  call void @f1_finally38(i8 1, ptr %v63) [ "funclet"(token %v62) ]
  cleanupret from %v62 unwind to caller
b6:
  %v66 = load i32, ptr @g1
  %v67 = load i32, ptr %v15
  %v68 = call i64 @step_qii(i32 841, i32 %v66, i32 %v67) nounwind
  store i64 %v68, ptr %v17
  %v70 = load i64, ptr %v9
  %v71 = load i32, ptr %v11
  %v72 = load i64, ptr %v13
  %v73 = load i32, ptr %v15
  call void @see_vdbqidqiid(i32 733, double %v88, i8 zeroext %v2, i64 %v70, i32 %v71, double %v5, i64 %v72, i32 %v89, i32 %v73, double %v90)
  %v75 = load i32, ptr %v16
  %v76 = load i64, ptr %v17
  %v77 = load i32, ptr @g1
  call void @see_viqdhdqidi(i32 511, i32 %v75, i64 %v76, double %v91, i16 zeroext %v87, double %v44, i64 %v86, i32 %v85, double %v84, i32 %v77)
  %v79 = load i32, ptr %v7
  %v80 = load i32, ptr %v15
  %v81 = xor i32 %v79, %v80
  ret i32 %v81
}

declare void @see_viiiqi(i32, i32, i32, i32, i64, i32) nounwind
declare i32 @step_idqd(i32, double, i64, double)
declare void @see_vi(i32, i32) nounwind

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

declare i64 @see_qiq(i32, i32, i64) nounwind
declare void @see_viidbqbbbi(i32, i32, i32, double, i8 zeroext, i64, i8 zeroext, i8 zeroext, i8 zeroext, i32) nounwind
declare void @see_vdddqi(i32, double, double, double, i64, i32) nounwind
declare i32 @__C_specific_handler(...)
declare void @llvm.localescape(...) nounwind
declare i32 @see_i(i32) nounwind
declare i16 @see_h(i32) nounwind

define internal double @f2(i32 %v0, i32 %v1) nounwind uwtable personality ptr @__C_specific_handler {
b0:
  %v2 = alloca i32
  %v4 = alloca i8
  %v5 = alloca i8
  %v6 = alloca i32
  %v7 = alloca i64
  %v8 = alloca i64
  %v9 = alloca i8
  %v67 = alloca [2 x i32]
  %v79 = alloca [2 x double]
  call void (...) @llvm.localescape(ptr %v2, ptr %v4, ptr %v5, ptr %v6, ptr %v7, ptr %v8, ptr %v9)
  store i32 %v1, ptr %v2
  %v10 = load i32, ptr %v2
  %v11 = trunc i32 %v10 to i16
  %v12 = xor i16 %v11, 33
  %v13 = call i8 @see_b(i32 551)
  store i8 %v13, ptr %v4
  %v15 = call i8 @see_b(i32 158)
  store i8 %v15, ptr %v5
  %v17 = call i16 @see_h(i32 488)
  %v18 = call i32 @see_i(i32 864)
  store i32 %v18, ptr %v6
  %v20 = load i8, ptr %v4
  %v21 = zext i8 %v20 to i64
  %v22 = xor i64 %v21, -7186326777055299689
  store i64 %v22, ptr %v7
  %v24 = load i32, ptr %v2
  %v25 = xor i32 %v24, 4
  %v26 = call i64 @see_q(i32 934)
  %v27 = call i64 @see_q(i32 682)
  store i64 %v27, ptr %v8
  %v29 = load i8, ptr %v5
  %v30 = zext i8 %v29 to i32
  %v31 = and i32 %v30, 65535
  %v32 = sitofp i32 %v31 to double
  %v33 = fadd double %v32, 11.0
  %v34 = fadd double %v33, 4.0
  %v35 = call i8 @see_b(i32 297)
  store i8 %v35, ptr %v9
  %v37 = load i64, ptr %v8
  %v38 = xor i64 %v37, 90
  %v39 = icmp ne i32 %v0, 0
  br i1 %v39, label %b2, label %b1
b2:
  %v41 = sub i32 %v0, 1
  %v42 = call double @f2(i32 %v41, i32 %v0)
  br label %b1
b1:
  %v111 = phi double [ %v33, %b0 ], [ %v42, %b2 ]
  %v44 = load i32, ptr @g1
  %v45 = load i8, ptr %v9
  %v46 = load i32, ptr %v6
  %v47 = load i64, ptr %v7
  %v48 = load i8, ptr %v5
  %v49 = load i64, ptr %v7
  %v50 = invoke i8 @see_bibiqbq(i32 693, i32 %v44, i8 zeroext %v45, i32 %v46, i64 %v47, i8 zeroext %v48, i64 %v49) noinline to label %b5 unwind label %b4
b5:
  store i8 %v50, ptr %v5
  %v52 = load i32, ptr @g1
  invoke void @step_vid(i32 677, i32 %v52, double %v111) nounwind noinline to label %b6 unwind label %b4
b6:
  %v54 = load i32, ptr %v6
  %v55 = and i32 %v54, 3
  invoke void @divide_by(i32 %v55) noinline to label %b8 unwind label %b4
b4:
  %v58 = catchswitch within none [label %b9] unwind to caller
b9:
  %v59 = catchpad within %v58 [ptr @f2_filter43]
  catchret from %v59 to label %b10
b10:
  %v61 = load i64, ptr %v7
  %v62 = load i32, ptr %v2
  call void @step_vqih(i32 904, i64 %v61, i32 %v62, i16 zeroext %v12) nounwind
  %v64 = sub i16 %v12, 96
  %v65 = fadd double %v111, 0.25
  ret double %v65
b8:
  call void @llvm.lifetime.start.p0(i64 -1, ptr %v67)
  %v69 = load i32, ptr @g1
  %v70 = sub i32 %v0, %v69
  %v71 = getelementptr inbounds i8, ptr %v67, i32 4
  store volatile i32 %v70, ptr %v71
  %v73 = load i32, ptr %v6
  invoke void @step_vi(i32 540, i32 %v73) nounwind noinline to label %b12 unwind label %b11
b12:
  %v75 = getelementptr inbounds i8, ptr %v67, i32 4
  %v76 = load volatile i32, ptr %v75
  invoke void @see_vi(i32 144, i32 %v76) noinline to label %b13 unwind label %b11
b13:
  call void @llvm.lifetime.end.p0(i64 -1, ptr %v67)
  call void @llvm.lifetime.start.p0(i64 -1, ptr %v79)
  %v81 = fsub double %v34, 7.5
  %v82 = getelementptr inbounds i8, ptr %v79, i32 8
  store double %v81, ptr %v82
  %v84 = getelementptr inbounds i8, ptr %v79, i32 8
  %v85 = load double, ptr %v84
  %v86 = load i8, ptr %v9
  %v87 = invoke i64 @step_qdb(i32 732, double %v85, i8 zeroext %v86) nounwind noinline to label %b14 unwind label %b11
b14:
  %v88 = getelementptr inbounds i8, ptr %v79, i32 8
  %v89 = load double, ptr %v88
  invoke void @see_vd(i32 108, double %v89) noinline to label %b15 unwind label %b11
b15:
  call void @llvm.lifetime.end.p0(i64 -1, ptr %v79)
  %v95 = load i32, ptr %v2
  %v96 = load i8, ptr %v4
  %v97 = load i8, ptr %v5
  %v98 = load i32, ptr %v6
  %v99 = load i64, ptr %v7
  call void @see_vihbbhiqiq(i32 309, i32 %v95, i16 zeroext %v12, i8 zeroext %v96, i8 zeroext %v97, i16 zeroext %v17, i32 %v98, i64 %v99, i32 %v25, i64 %v26)
  %v101 = load i64, ptr %v8
  %v102 = load i8, ptr %v9
  %v103 = load i32, ptr @g1
  call void @see_vqddbqi(i32 141, i64 %v101, double %v111, double %v34, i8 zeroext %v102, i64 %v87, i32 %v103)
  %v105 = load i32, ptr @g1
  %v106 = and i32 %v105, 65535
  %v107 = sitofp i32 %v106 to double
  %v108 = fsub double %v107, 4.25
  ret double %v108
b11:
  %v112 = phi ptr [ %v67, %b8 ], [ %v67, %b12 ], [ %v79, %b13 ], [ %v79, %b14 ]
  %v92 = cleanuppad within none []
  call void @llvm.lifetime.end.p0(i64 -1, ptr %v112)
  cleanupret from %v92 unwind to caller
}

declare i32 @step_iid(i32, i32, double)
declare void @step_viii(i32, i32, i32, i32)
declare i32 @step_iidq(i32, i32, double, i64)

define internal void @f1_finally36(i8 %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.localrecover(ptr @f1, ptr %v1, i32 0)
  %v3 = call ptr @llvm.localrecover(ptr @f1, ptr %v1, i32 1)
  %v4 = call ptr @llvm.localrecover(ptr @f1, ptr %v1, i32 2)
  %v5 = load i64, ptr %v3
  %v6 = load i64, ptr %v4
  %v7 = load i64, ptr %v2
  call void @step_vqqq(i32 862, i64 %v5, i64 %v6, i64 %v7) nounwind
  ret void
}

declare void @step_vqqq(i32, i64, i64, i64)

define internal void @f1_finally38(i8 %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.localrecover(ptr @f1, ptr %v1, i32 3)
  %v3 = call ptr @llvm.localrecover(ptr @f1, ptr %v1, i32 0)
  %v4 = call ptr @llvm.localrecover(ptr @f1, ptr %v1, i32 4)
  %v5 = call ptr @llvm.localrecover(ptr @f1, ptr %v1, i32 5)
  %v6 = call ptr @llvm.localrecover(ptr @f1, ptr %v1, i32 6)
  %v7 = load i32, ptr @g1
  %v8 = load i32, ptr %v2
  %v9 = load i32, ptr %v4
  %v10 = load i32, ptr %v6
  %v11 = load i32, ptr %v5
  %v12 = load i64, ptr %v3
  %v13 = call i32 @see_iiiiiiq(i32 328, i32 %v7, i32 %v8, i32 %v9, i32 %v10, i32 %v11, i64 %v12)
  store i32 %v13, ptr %v6
  ret void
}

declare i32 @see_iiiiiiq(i32, i32, i32, i32, i32, i32, i64) nounwind
declare void @see_vdbqidqiid(i32, double, i8 zeroext, i64, i32, double, i64, i32, i32, double) nounwind
declare void @see_viqdhdqidi(i32, i32, i64, double, i16 zeroext, double, i64, i32, double, i32) nounwind
declare i8 @see_bibiqbq(i32, i32, i8 zeroext, i32, i64, i8 zeroext, i64) nounwind

define internal i32 @f2_filter43(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = call ptr @llvm.eh.recoverfp(ptr @f2, ptr %v1)
  %v3 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 0)
  %v4 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 1)
  %v5 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 2)
  %v6 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 3)
  %v7 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 4)
  %v8 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 5)
  %v9 = call ptr @llvm.localrecover(ptr @f2, ptr %v2, i32 6)
  %v10 = load ptr, ptr %v0
  %v11 = load i32, ptr %v10
  %v12 = load i8, ptr %v5
  %v13 = load i8, ptr %v4
  %v14 = sub i8 %v12, %v13
  store i8 %v14, ptr %v4
  %v16 = load i8, ptr %v4
  %v17 = xor i8 %v16, 18
  store i8 %v17, ptr %v4
  %v19 = load i64, ptr %v8
  %v20 = load i8, ptr %v9
  %v21 = call i64 @see_qqb(i32 811, i64 %v19, i8 zeroext %v20)
  store i64 %v21, ptr %v7
  %v23 = load i32, ptr %v3
  %v24 = load i32, ptr %v6
  %v25 = icmp ugt i32 %v23, %v24
  br i1 %v25, label %b2, label %b1
b2:
  ret i32 0
b1:
  ret i32 1
}

declare i64 @see_qqb(i32, i64, i8 zeroext) nounwind
declare void @step_vqih(i32, i64, i32, i16 zeroext)
declare void @llvm.lifetime.start.p0(i64, ptr) nounwind
declare void @step_vi(i32, i32)
declare void @llvm.lifetime.end.p0(i64, ptr) nounwind
declare i64 @step_qdb(i32, double, i8 zeroext)
declare void @see_vd(i32, double) nounwind
declare void @see_vihbbhiqiq(i32, i32, i16 zeroext, i8 zeroext, i8 zeroext, i16 zeroext, i32, i64, i32, i64) nounwind
declare void @see_vqddbqi(i32, i64, double, double, i8 zeroext, i64, i32) nounwind
