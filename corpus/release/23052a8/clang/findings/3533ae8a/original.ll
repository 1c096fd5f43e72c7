target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

@"??_7type_info@@6B@" = external constant ptr
@"??_R0H@8" = internal global { ptr, ptr, [3 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [3 x i8] c".H\00" }
@__ImageBase = external dso_local constant i8
@_CTH0 = internal constant { i32, i32, i32, i32, i32, i32, i32 } { i32 1, i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"??_R0H@8" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32), i32 0, i32 -1, i32 0, i32 4, i32 0 }
@_CTAH = internal constant { i32, [1 x i32] } { i32 1, [1 x i32] [i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @_CTH0 to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32)] }
@_TIH = internal constant { i32, i32, i32, i32 } { i32 0, i32 0, i32 0, i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @_CTAH to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32) }
@"??_R0_J@8" = internal global { ptr, ptr, [4 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [4 x i8] c"._J\00" }
@"??_R0?AUDerived@@@8" = internal global { ptr, ptr, [14 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [14 x i8] c".?AUDerived@@\00" }
@"_CT?AUDerived@@0" = internal constant { i32, i32, i32, i32, i32, i32, i32 } { i32 0, i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"??_R0?AUDerived@@@8" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32), i32 0, i32 -1, i32 0, i32 8, i32 0 }
@"??_R0?AUBase@@@8" = internal global { ptr, ptr, [11 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [11 x i8] c".?AUBase@@\00" }
@"_CT?AUBase@@4" = internal constant { i32, i32, i32, i32, i32, i32, i32 } { i32 0, i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"??_R0?AUBase@@@8" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32), i32 4, i32 -1, i32 0, i32 4, i32 0 }
@"_CTA?AUDerived@@" = internal constant { i32, [2 x i32] } { i32 2, [2 x i32] [i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"_CT?AUDerived@@0" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32), i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"_CT?AUBase@@4" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32)] }
@"_TI?AUDerived@@" = internal constant { i32, i32, i32, i32 } { i32 0, i32 0, i32 0, i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"_CTA?AUDerived@@" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32) }
@"??_R0?AUTracked@@@8" = internal global { ptr, ptr, [14 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [14 x i8] c".?AUTracked@@\00" }
@"_CT?AUTracked@@0" = internal constant { i32, i32, i32, i32, i32, i32, i32 } { i32 0, i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"??_R0?AUTracked@@@8" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32), i32 0, i32 -1, i32 0, i32 8, i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @tracked_copy to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32) }
@"_CTA?AUTracked@@" = internal constant { i32, [3 x i32] } { i32 3, [3 x i32] [i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"_CT?AUTracked@@0" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32), i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"_CT?AUDerived@@0" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32), i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"_CT?AUBase@@4" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32)] }
@"_TI?AUTracked@@" = internal constant { i32, i32, i32, i32 } { i32 0, i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @tracked_destroy to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32), i32 0, i32 trunc (i64 sub nuw nsw (i64 ptrtoint (ptr @"_CTA?AUTracked@@" to i64), i64 ptrtoint (ptr @__ImageBase to i64)) to i32) }

define i32 @f(i32 %v0, i32 %v1) uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v2 = alloca double
  %v25 = alloca i32
  %v52 = alloca { i32, i32 }
  %v129 = alloca i32
  %v3 = call i32 @see_i(i32 900)
  %v4 = and i32 %v1, 65535
  %v5 = sitofp i32 %v4 to double
  %v6 = fadd double %v5, 4.5
  %v7 = and i32 %v0, 65535
  %v8 = sitofp i32 %v7 to double
  %v9 = fadd double %v8, 12.5
  store volatile double %v9, ptr %v2
  %v11 = and i32 %v0, 65535
  %v12 = sitofp i32 %v11 to double
  %v13 = fadd double %v12, 5.0
  %v14 = fsub double %v6, 7.0
  %v15 = invoke i32 @step_idd(i32 773, double %v13, double %v13) to label %b4 unwind label %b3
b4:
  call void @see_vd(i32 615, double %v13)
  %v20 = load volatile double, ptr %v2
  invoke void @step_viiiddd(i32 982, i32 %v3, i32 %v0, i32 %v3, double %v20, double %v13, double %v13) to label %b6 unwind label %b5
b3:
  %v17 = cleanuppad within none []
  call void @see_vd(i32 615, double %v13) [ "funclet"(token %v17) ]
  cleanupret from %v17 unwind label %b5
b6:
  %v22 = and i32 %v15, 1
  %v23 = icmp eq i32 %v22, 1
  br i1 %v23, label %b8, label %b7
b8:
  store i32 %v15, ptr %v25
  invoke void @_CxxThrowException(ptr %v25, ptr @_TIH) to label %b9 unwind label %b5
b9:
  unreachable
b7:
  br label %b10
b5:
  %v171 = phi i32 [ %v15, %b4 ], [ %v1, %b3 ], [ %v15, %b8 ]
  %v30 = catchswitch within none [label %b11, label %b12] unwind to caller
b11:
  %v31 = catchpad within %v30 [ptr @"??_R0H@8", i32 8, ptr null]
  %v32 = call i32 @step_ii(i32 58, i32 %v171) [ "funclet"(token %v31) ]
  %v33 = invoke i32 @step_idii(i32 650, double %v13, i32 %v0, i32 %v171) [ "funclet"(token %v31) ] to label %b15 unwind label %b14
b15:
  br label %b16
b14:
  %v35 = catchswitch within %v31 [label %b17] unwind to caller
b17:
  %v36 = catchpad within %v35 [ptr @"??_R0_J@8", i32 8, ptr null]
  %v37 = load volatile double, ptr %v2
  %v38 = call i32 @step_iidiiidd(i32 725, i32 %v171, double %v14, i32 %v0, i32 %v171, i32 %v32, double %v37, double %v13) [ "funclet"(token %v36) ]
  %v39 = lshr i32 %v0, 16
  catchret from %v36 to label %b18
b18:
  br label %b16
b16:
  %v167 = phi i32 [ %v32, %b15 ], [ %v38, %b18 ]
  %v166 = phi i32 [ %v33, %b15 ], [ %v39, %b18 ]
  catchret from %v31 to label %b19
b19:
  br label %b10
b12:
  %v44 = catchpad within %v30 [ptr @"??_R0_J@8", i32 8, ptr null]
  %v45 = call i32 @step_id(i32 675, double %v13) [ "funclet"(token %v44) ]
  catchret from %v44 to label %b20
b20:
  br label %b10
b10:
  %v177 = phi i32 [ %v3, %b7 ], [ %v167, %b19 ], [ %v45, %b20 ]
  %v176 = phi i32 [ %v15, %b7 ], [ %v166, %b19 ], [ %v171, %b20 ]
  invoke void @step_vdiddii(i32 875, double %v13, i32 %v177, double %v14, double %v13, i32 %v177, i32 %v176) to label %b23 unwind label %b22
b23:
  %v49 = and i32 %v176, 3
  %v50 = icmp eq i32 %v49, 0
  br i1 %v50, label %b25, label %b24
b25:
  store i32 77, ptr %v52
  %v54 = getelementptr inbounds i8, ptr %v52, i32 4
  store i32 %v0, ptr %v54
  invoke void @_CxxThrowException(ptr %v52, ptr @"_TI?AUDerived@@") to label %b26 unwind label %b22
b26:
  unreachable
b24:
  br label %b27
b22:
  %v59 = catchswitch within none [label %b28, label %b29, label %b30] unwind to caller
b28:
  %v60 = catchpad within %v59 [ptr @"??_R0?AUDerived@@@8", i32 8, ptr null]
  %v61 = call i32 @step_idii(i32 450, double %v13, i32 %v0, i32 %v0) [ "funclet"(token %v60) ]
  %v62 = and i32 %v61, 65535
  %v63 = sitofp i32 %v62 to double
  %v64 = call i64 @f3(i32 2, double %v63, i32 %v0) [ "funclet"(token %v60) ]
  %v65 = and i32 %v0, 65535
  %v66 = sitofp i32 %v65 to double
  %v67 = fsub double %v66, 20.0
  store volatile double %v67, ptr %v2
  catchret from %v60 to label %b31
b31:
  br label %b27
b29:
  %v71 = catchpad within %v59 [ptr @"??_R0H@8", i32 8, ptr null]
  call void @step_vdid(i32 181, double %v13, i32 %v177, double %v14) [ "funclet"(token %v71) ]
  %v73 = or i32 46, 1
  %v74 = udiv i32 %v177, %v73
  catchret from %v71 to label %b32
b32:
  br label %b27
b30:
  %v77 = catchpad within %v59 [ptr null, i32 64, ptr null]
  call void @step_vdd(i32 791, double %v13, double %v14) [ "funclet"(token %v77) ]
  catchret from %v77 to label %b33
b33:
  br label %b27
b27:
  %v175 = phi i32 [ %v177, %b24 ], [ %v61, %b31 ], [ %v74, %b32 ], [ %v177, %b33 ]
  %v81 = fadd double %v14, 21.0
  %v82 = xor i32 %v0, %v175
  %v83 = invoke i64 @f3(i32 1, double %v13, i32 %v176) to label %b36 unwind label %b35
b36:
  br label %b37
b35:
  %v85 = catchswitch within none [label %b38, label %b39] unwind to caller
b38:
  %v86 = catchpad within %v85 [ptr @"??_R0?AUDerived@@@8", i32 8, ptr null]
  %v87 = call i32 @see_id(i32 418, double %v13) [ "funclet"(token %v86) ]
  invoke void @step_vd(i32 256, double %v13) [ "funclet"(token %v86) ] to label %b42 unwind label %b41
b42:
  br label %b43
b41:
  %v90 = catchswitch within %v86 [label %b44] unwind to caller
b44:
  %v91 = catchpad within %v90 [ptr null, i32 64, ptr null]
  call void @see_vd(i32 965, double %v13) [ "funclet"(token %v91) ]
  %v93 = and i32 %v176, 65535
  %v94 = sitofp i32 %v93 to double
  %v95 = fsub double %v94, 23.75
  catchret from %v91 to label %b45
b45:
  br label %b43
b43:
  %v160 = phi double [ %v13, %b42 ], [ %v95, %b45 ]
  catchret from %v86 to label %b46
b46:
  br label %b37
b39:
  %v100 = catchpad within %v85 [ptr null, i32 64, ptr null]
  %v101 = call i32 @see_iiiii(i32 79, i32 %v82, i32 %v82, i32 %v176, i32 %v0) [ "funclet"(token %v100) ]
  catchret from %v100 to label %b47
b47:
  br label %b37
b37:
  %v174 = phi i32 [ %v176, %b36 ], [ %v176, %b46 ], [ %v101, %b47 ]
  %v165 = phi i32 [ %v82, %b36 ], [ %v87, %b46 ], [ %v82, %b47 ]
  %v164 = phi double [ %v13, %b36 ], [ %v160, %b46 ], [ %v13, %b47 ]
  %v104 = and i32 %v174, 65535
  %v105 = sitofp i32 %v104 to double
  %v106 = invoke i32 @f2(i32 2, double %v105) to label %b50 unwind label %b49
b50:
  br label %b51
b49:
  %v108 = catchswitch within none [label %b52, label %b53] unwind to caller
b52:
  %v109 = catchpad within %v108 [ptr @"??_R0?AUBase@@@8", i32 8, ptr null]
  %v110 = load volatile double, ptr %v2
  %v111 = call i32 @see_iiiidi(i32 466, i32 %v0, i32 %v0, i32 %v0, double %v110, i32 %v165) [ "funclet"(token %v109) ]
  invoke void @step_vi(i32 356, i32 %v0) [ "funclet"(token %v109) ] to label %b56 unwind label %b55
b56:
  br label %b57
b55:
  %v114 = catchswitch within %v109 [label %b58] unwind to caller
b58:
  %v115 = catchpad within %v114 [ptr null, i32 64, ptr null]
  %v116 = call i32 @see_iiii(i32 980, i32 %v111, i32 %v0, i32 %v165) [ "funclet"(token %v115) ]
  catchret from %v115 to label %b59
b59:
  br label %b57
b57:
  %v173 = phi i32 [ %v111, %b56 ], [ %v116, %b59 ]
  %v119 = xor i32 %v173, -1401691554
  catchret from %v109 to label %b60
b60:
  br label %b51
b53:
  %v122 = catchpad within %v108 [ptr null, i32 64, ptr null]
  %v123 = call i32 @see_idii(i32 389, double %v164, i32 %v174, i32 %v0) [ "funclet"(token %v122) ]
  %v124 = load volatile double, ptr %v2
  %v125 = invoke i32 @step_idd(i32 362, double %v164, double %v124) [ "funclet"(token %v122) ] to label %b63 unwind label %b62
b63:
  %v126 = and i32 %v125, 1
  %v127 = icmp eq i32 %v126, 0
  br i1 %v127, label %b65, label %b64
b65:
  store i32 %v125, ptr %v129
  invoke void @_CxxThrowException(ptr %v129, ptr @_TIH) [ "funclet"(token %v122) ] to label %b66 unwind label %b62
b66:
  unreachable
b64:
  br label %b67
b62:
  %v159 = phi i32 [ %v123, %b53 ], [ %v125, %b65 ]
  %v134 = catchswitch within %v122 [label %b68, label %b69] unwind to caller
b68:
  %v135 = catchpad within %v134 [ptr @"??_R0H@8", i32 8, ptr null]
  call void @see_vd(i32 263, double %v164) [ "funclet"(token %v135) ]
  %v137 = add i32 %v165, 13
  catchret from %v135 to label %b70
b70:
  br label %b67
b69:
  %v140 = catchpad within %v134 [ptr null, i32 64, ptr null]
  %v141 = load volatile double, ptr %v2
  %v142 = call i32 @see_idddd(i32 238, double %v164, double %v164, double %v141, double %v81) [ "funclet"(token %v140) ]
  %v143 = load volatile double, ptr %v2
  %v144 = fadd double %v143, 20.0
  catchret from %v140 to label %b71
b71:
  br label %b67
b67:
  %v163 = phi i32 [ %v165, %b64 ], [ %v137, %b70 ], [ %v165, %b71 ]
  %v162 = phi i32 [ %v125, %b64 ], [ %v159, %b70 ], [ %v142, %b71 ]
  %v161 = phi double [ %v164, %b64 ], [ %v164, %b70 ], [ %v144, %b71 ]
  %v147 = fadd double %v81, 5.0
  catchret from %v122 to label %b72
b72:
  br label %b51
b51:
  %v172 = phi i32 [ %v165, %b50 ], [ %v165, %b60 ], [ %v163, %b72 ]
  %v170 = phi i32 [ %v106, %b50 ], [ %v119, %b60 ], [ %v162, %b72 ]
  %v169 = phi double [ %v81, %b50 ], [ %v81, %b60 ], [ %v147, %b72 ]
  %v168 = phi double [ %v164, %b50 ], [ %v164, %b60 ], [ %v161, %b72 ]
  %v150 = and i32 %v0, 65535
  %v151 = sitofp i32 %v150 to double
  %v152 = zext i32 %v172 to i64
  %v153 = call i64 @f1(i32 2, double %v151, i64 %v152)
  br label %b74
b74:
  %v155 = load volatile double, ptr %v2
  call void @see_viiddd(i32 15, i32 %v170, i32 %v172, double %v169, double %v155, double %v168)
  %v157 = mul i32 %v0, 51
  ret i32 %v157
}

declare i32 @see_i(i32) nounwind
declare i32 @step_idd(i32, double, double)
declare void @see_vd(i32, double) nounwind
declare void @step_viiiddd(i32, i32, i32, i32, double, double, double)
declare void @_CxxThrowException(ptr, ptr) noreturn
declare i32 @step_ii(i32, i32)
declare i32 @step_idii(i32, double, i32, i32)
declare i32 @step_iidiiidd(i32, i32, double, i32, i32, i32, double, double)
declare i32 @step_id(i32, double)
declare void @step_vdiddii(i32, double, i32, double, double, i32, i32)

define internal i64 @f3(i32 %v0, double %v1, i32 %v2) uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v9 = alloca { i32, i32 }
  %v3 = xor i32 %v2, 87
  %v4 = call i32 @see_i(i32 298)
  invoke void @step_viii(i32 812, i32 %v0, i32 %v3, i32 %v3) to label %b3 unwind label %b2
b3:
  %v6 = and i32 %v3, 3
  %v7 = icmp eq i32 %v6, 0
  br i1 %v7, label %b5, label %b7
b5:
  store i32 77, ptr %v9
  %v11 = getelementptr inbounds i8, ptr %v9, i32 4
  store i32 %v0, ptr %v11
  invoke void @_CxxThrowException(ptr %v9, ptr @"_TI?AUDerived@@") to label %b6 unwind label %b2
b6:
  unreachable
b2:
  %v16 = catchswitch within none [label %b8, label %b9, label %b10] unwind to caller
b8:
  %v17 = catchpad within %v16 [ptr @"??_R0?AUTracked@@@8", i32 8, ptr null]
  %v18 = call i32 @step_iiii(i32 235, i32 %v4, i32 %v4, i32 %v4) [ "funclet"(token %v17) ]
  catchret from %v17 to label %b7
b9:
  %v21 = catchpad within %v16 [ptr @"??_R0?AUDerived@@@8", i32 8, ptr null]
  %v22 = call i32 @step_id(i32 107, double %v1) [ "funclet"(token %v21) ]
  catchret from %v21 to label %b7
b10:
  %v25 = catchpad within %v16 [ptr null, i32 64, ptr null]
  call void @step_vi(i32 267, i32 %v3) [ "funclet"(token %v25) ]
  %v27 = add i32 %v4, 86
  catchret from %v25 to label %b7
b7:
  %v37 = phi i32 [ %v4, %b3 ], [ %v4, %b8 ], [ %v4, %b9 ], [ %v27, %b10 ]
  %v36 = phi i32 [ %v3, %b3 ], [ %v3, %b8 ], [ %v22, %b9 ], [ %v3, %b10 ]
  %v35 = phi i32 [ %v2, %b3 ], [ %v18, %b8 ], [ %v2, %b9 ], [ %v2, %b10 ]
  call void @step_viiddii(i32 629, i32 %v37, i32 %v36, double %v1, double %v1, i32 %v35, i32 %v0)
  call void @see_vdiii(i32 629, double %v1, i32 %v35, i32 %v36, i32 %v37)
  %v32 = sext i32 %v36 to i64
  %v33 = ashr i64 %v32, 1
  ret i64 %v33
}

declare void @step_vdid(i32, double, i32, double)
declare void @step_vdd(i32, double, double)
declare i32 @see_id(i32, double) nounwind
declare void @step_vd(i32, double)
declare i32 @see_iiiii(i32, i32, i32, i32, i32) nounwind

define internal i32 @f2(i32 %v0, double %v1) uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v10 = alloca { i32, i32 }
  %v22 = alloca { i32, i32 }
  %v33 = alloca { i32, i32 }
  %v2 = call i32 @see_i(i32 89)
  %v3 = call i32 @see_i(i32 441)
  %v4 = or i32 16, 1
  %v5 = urem i32 %v2, %v4
  %v6 = invoke i32 @step_id(i32 889, double %v1) to label %b3 unwind label %b2
b3:
  %v7 = and i32 %v5, 1
  %v8 = icmp eq i32 %v7, 1
  br i1 %v8, label %b5, label %b7
b5:
  store i32 77, ptr %v10
  %v12 = getelementptr inbounds i8, ptr %v10, i32 4
  store i32 %v6, ptr %v12
  invoke void @_CxxThrowException(ptr %v10, ptr @"_TI?AUTracked@@") to label %b6 unwind label %b2
b6:
  unreachable
b2:
  %v60 = phi i32 [ %v3, %b0 ], [ %v6, %b5 ]
  %v17 = catchswitch within none [label %b8] unwind to caller
b8:
  %v18 = catchpad within %v17 [ptr @"??_R0?AUDerived@@@8", i32 8, ptr null]
  %v19 = and i32 %v5, 1
  %v20 = icmp eq i32 %v19, 0
  br i1 %v20, label %b10, label %b9
b10:
  store i32 77, ptr %v22
  %v24 = getelementptr inbounds i8, ptr %v22, i32 4
  store i32 %v5, ptr %v24
  call void @_CxxThrowException(ptr %v22, ptr @"_TI?AUDerived@@") [ "funclet"(token %v18) ]
  unreachable
b9:
  %v28 = call i32 @step_iddi(i32 119, double %v1, double %v1, i32 %v0) [ "funclet"(token %v18) ]
  %v29 = invoke i32 @step_iiiii(i32 908, i32 %v60, i32 %v0, i32 %v28, i32 %v60) [ "funclet"(token %v18) ] to label %b13 unwind label %b12
b13:
  %v30 = and i32 %v28, 1
  %v31 = icmp eq i32 %v30, 0
  br i1 %v31, label %b15, label %b17
b15:
  store i32 77, ptr %v33
  %v35 = getelementptr inbounds i8, ptr %v33, i32 4
  store i32 %v28, ptr %v35
  invoke void @_CxxThrowException(ptr %v33, ptr @"_TI?AUDerived@@") [ "funclet"(token %v18) ] to label %b16 unwind label %b12
b16:
  unreachable
b12:
  %v64 = phi i32 [ %v60, %b9 ], [ %v29, %b15 ]
  %v40 = catchswitch within %v18 [label %b18] unwind to caller
b18:
  %v41 = catchpad within %v40 [ptr @"??_R0?AUTracked@@@8", i32 8, ptr null]
  call void @step_vi(i32 152, i32 %v28) [ "funclet"(token %v41) ]
  %v43 = call i64 @f3(i32 1, double %v1, i32 %v28) [ "funclet"(token %v41) ]
  %v44 = add i32 %v28, %v64
  catchret from %v41 to label %b17
b17:
  %v59 = phi i32 [ %v28, %b13 ], [ %v44, %b18 ]
  %v58 = phi i32 [ %v29, %b13 ], [ %v64, %b18 ]
  %v47 = fadd double %v1, 5.75
  catchret from %v18 to label %b7
b7:
  %v63 = phi double [ %v1, %b3 ], [ %v47, %b17 ]
  %v62 = phi i32 [ %v5, %b3 ], [ %v59, %b17 ]
  %v61 = phi i32 [ %v6, %b3 ], [ %v58, %b17 ]
  %v50 = icmp ne i32 %v0, 0
  br i1 %v50, label %b22, label %b21
b22:
  %v52 = sub i32 %v0, 1
  %v53 = call i32 @f2(i32 %v52, double %v63)
  br label %b21
b21:
  %v65 = phi i32 [ %v62, %b7 ], [ %v53, %b22 ]
  call void @see_vdii(i32 852, double %v63, i32 %v65, i32 %v61)
  %v56 = add i32 %v65, %v61
  ret i32 %v56
}

declare i32 @see_iiiidi(i32, i32, i32, i32, double, i32) nounwind
declare void @step_vi(i32, i32)
declare i32 @see_iiii(i32, i32, i32, i32) nounwind
declare i32 @see_idii(i32, double, i32, i32) nounwind
declare i32 @see_idddd(i32, double, double, double, double) nounwind

define internal i64 @f1(i32 %v0, double %v1, i64 %v2) nounwind uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v3 = alloca double
  %v4 = alloca i32
  %v5 = fadd double %v1, 4.0
  store volatile double %v5, ptr %v3
  %v7 = call i64 @see_q(i32 741)
  %v8 = xor i32 %v0, 28
  store i32 %v8, ptr %v4
  %v10 = invoke i64 @step_qdddqq(i32 575, double %v1, double %v1, double %v1, i64 %v2, i64 %v2) to label %b3 unwind label %b2
b3:
  %v11 = load i32, ptr %v4
  invoke void @step_viii(i32 910, i32 %v11, i32 %v0, i32 %v0) to label %b4 unwind label %b2
b4:
  br label %b5
b2:
  %v30 = phi i64 [ %v2, %b0 ], [ %v10, %b3 ]
  %v14 = catchswitch within none [label %b6] unwind to caller
b6:
  %v15 = catchpad within %v14 [ptr null, i32 64, ptr null]
  %v16 = load volatile double, ptr %v3
  %v17 = fsub double %v16, 14.75
  store volatile double %v17, ptr %v3
  %v19 = load volatile double, ptr %v3
  %v20 = call i64 @see_qdqq(i32 490, double %v19, i64 %v30, i64 %v30) [ "funclet"(token %v15) ]
  catchret from %v15 to label %b7
b7:
  br label %b5
b5:
  %v32 = phi i64 [ %v10, %b4 ], [ %v30, %b7 ]
  %v31 = phi i64 [ %v7, %b4 ], [ %v20, %b7 ]
  %v23 = load i32, ptr %v4
  call void @see_vdii(i32 144, double %v1, i32 %v23, i32 %v0)
  %v25 = load volatile double, ptr %v3
  %v26 = load i32, ptr %v4
  call void @see_vdqdqi(i32 640, double %v1, i64 %v32, double %v25, i64 %v31, i32 %v26)
  %v28 = add i64 %v32, %v31
  ret i64 %v28
}

declare void @see_viiddd(i32, i32, i32, double, double, double) nounwind
declare i32 @__CxxFrameHandler3(...)
declare i64 @see_q(i32) nounwind
declare i64 @step_qdddqq(i32, double, double, double, i64, i64)
declare void @step_viii(i32, i32, i32, i32)
declare i64 @see_qdqq(i32, double, i64, i64) nounwind
declare void @see_vdii(i32, double, i32, i32) nounwind
declare void @see_vdqdqi(i32, double, i64, double, i64, i32) nounwind
declare void @see_vi(i32, i32) nounwind

define internal ptr @tracked_copy(ptr %v0, ptr %v1) nounwind uwtable {
b0:
  %v2 = getelementptr i8, ptr %v0, i32 4
  %v3 = getelementptr i8, ptr %v1, i32 4
  %v4 = load i32, ptr %v3
  call void @see_vi(i32 1001, i32 %v4)
  %v6 = add i32 %v4, 1
  store i32 77, ptr %v0
  store i32 %v6, ptr %v2
  ret ptr %v0
}

define internal void @tracked_destroy(ptr %v0) nounwind uwtable {
b0:
  %v1 = getelementptr i8, ptr %v0, i32 4
  %v2 = load i32, ptr %v1
  call void @see_vi(i32 1002, i32 %v2)
  ret void
}

declare i32 @step_iddi(i32, double, double, i32)
declare i32 @step_iiiii(i32, i32, i32, i32, i32)
declare i32 @step_iiii(i32, i32, i32, i32)
declare void @step_viiddii(i32, i32, i32, double, double, i32, i32)
declare void @see_vdiii(i32, double, i32, i32, i32) nounwind
