target datalayout = "e-m:w-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-windows-msvc"

@g0 = global i32 0
@"??_7type_info@@6B@" = external constant ptr
@"??_R0H@8" = internal global { ptr, ptr, [3 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [3 x i8] c".H\00" }
@"??_R0?AUBase@@@8" = internal global { ptr, ptr, [11 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [11 x i8] c".?AUBase@@\00" }
@"??_R0?AUDerived@@@8" = internal global { ptr, ptr, [14 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [14 x i8] c".?AUDerived@@\00" }
@g1 = global i32 0

define i32 @f(i32 %v0, i32 %v1) noinline uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v9 = alloca i32
  %v31 = alloca i32
  %v37 = alloca i32
  %v67 = alloca ptr
  %v2 = trunc i32 %v1 to i16
  %v3 = xor i16 %v2, 33
  %v4 = call i32 @see_i(i32 880)
  %v5 = load i32, ptr @g0
  invoke void @step_vi(i32 822, i32 %v5) to label %b4 unwind label %b2
b2:
  %v8 = catchswitch within none [label %b5] unwind to caller
b5:
  %v10 = catchpad within %v8 [ptr @"??_R0H@8", i32 0, ptr %v9]
  %v11 = load i32, ptr %v9
  %v12 = load i32, ptr %v9
  %v13 = call i32 @step_iihi(i32 750, i32 %v11, i16 zeroext %v3, i32 %v12) [ "funclet"(token %v10) ]
  %v14 = add i16 %v3, 1
  %v15 = mul i16 %v14, 105
  catchret from %v10 to label %b4
b4:
  %v112 = phi i32 [ %v4, %b0 ], [ %v13, %b5 ]
  %v111 = phi i16 [ %v3, %b0 ], [ %v15, %b5 ]
  %v18 = call ptr @llvm.stacksave.p0()
  %v19 = load i32, ptr @g0
  %v20 = and i32 %v19, 15
  %v21 = add i32 %v20, 1
  %v22 = alloca i32, i32 %v21
  %v23 = getelementptr inbounds i32, ptr %v22, i32 %v20
  %v24 = icmp ugt i32 %v112, %v1
  %v25 = select i1 %v24, i32 %v0, i32 %v112
  store volatile i32 %v25, ptr %v23
  %v27 = invoke i32 @step_ih(i32 401, i16 zeroext %v111) to label %b10 unwind label %b9
b10:
  store i32 %v27, ptr @g0
  br label %b11
b9:
  %v30 = catchswitch within none [label %b12, label %b13, label %b14] unwind label %b15
b12:
  %v32 = catchpad within %v30 [ptr @"??_R0?AUBase@@@8", i32 0, ptr %v31]
  %v33 = load i32, ptr %v31
  invoke void @step_vii(i32 322, i32 %v33, i32 %v112) [ "funclet"(token %v32) ] to label %b16 unwind label %b15
b16:
  invoke void @_CxxThrowException(ptr null, ptr null) [ "funclet"(token %v32) ] to label %b17 unwind label %b15
b17:
  unreachable
b13:
  %v38 = catchpad within %v30 [ptr @"??_R0H@8", i32 0, ptr %v37]
  %v39 = load i32, ptr %v37
  %v40 = load i32, ptr @g0
  invoke void @step_viii(i32 517, i32 %v39, i32 %v1, i32 %v40) [ "funclet"(token %v38) ] to label %b18 unwind label %b15
b18:
  %v42 = invoke i32 @f3(i32 2, i32 %v0) [ "funclet"(token %v38) ] to label %b19 unwind label %b15
b19:
  invoke void @_CxxThrowException(ptr null, ptr null) [ "funclet"(token %v38) ] to label %b20 unwind label %b15
b20:
  unreachable
b14:
  %v45 = catchpad within %v30 [ptr null, i32 64, ptr null]
  %v46 = load volatile i32, ptr %v23
  invoke void @step_vih(i32 119, i32 %v46, i16 zeroext %v111) [ "funclet"(token %v45) ] to label %b21 unwind label %b15
b21:
  catchret from %v45 to label %b11
b11:
  %v50 = load volatile i32, ptr %v23
  invoke void @step_vi(i32 43, i32 %v50) to label %b24 unwind label %b15
b15:
  %v53 = catchswitch within none [label %b25] unwind to caller
b25:
  %v54 = catchpad within %v53 [ptr null, i32 64, ptr null]
  %v55 = call i32 @step_ii(i32 640, i32 %v1) [ "funclet"(token %v54) ]
  %v56 = load i32, ptr @g0
  %v57 = call i32 @f3(i32 1, i32 %v56) [ "funclet"(token %v54) ]
  %v58 = call i32 @f3(i32 1, i32 %v57) [ "funclet"(token %v54) ]
  catchret from %v54 to label %b24
b24:
  %v110 = phi i32 [ %v112, %b11 ], [ %v58, %b25 ]
  %v107 = phi i32 [ %v1, %b11 ], [ %v57, %b25 ]
  %v61 = load volatile i32, ptr %v23
  call void @see_vi(i32 261, i32 %v61)
  call void @llvm.stackrestore.p0(ptr %v18)
  %v64 = invoke i32 @f3(i32 2, i32 %v110) to label %b30 unwind label %b28
b28:
  %v66 = catchswitch within none [label %b31, label %b32] unwind to caller
b31:
  %v68 = catchpad within %v66 [ptr @"??_R0?AUDerived@@@8", i32 8, ptr %v67]
  %v69 = load ptr, ptr %v67
  %v70 = getelementptr inbounds i8, ptr %v69, i32 4
  %v71 = load i32, ptr %v70
  %v72 = call i32 @see_ii(i32 565, i32 %v71) [ "funclet"(token %v68) ]
  %v73 = load i32, ptr @g0
  %v74 = add i32 %v73, 443806309
  store i32 %v74, ptr @g0
  %v76 = add i32 %v0, 65
  catchret from %v68 to label %b33
b33:
  ret i32 %v76
b32:
  %v79 = catchpad within %v66 [ptr null, i32 64, ptr null]
  call void @see_vhi(i32 371, i16 zeroext %v111, i32 %v110) [ "funclet"(token %v79) ]
  %v81 = sub i32 %v107, 53
  catchret from %v79 to label %b30
b30:
  %v109 = phi i32 [ %v107, %b24 ], [ %v81, %b32 ]
  %v108 = phi i32 [ %v64, %b24 ], [ %v110, %b32 ]
  %v84 = trunc i32 %v109 to i8
  %v85 = invoke i32 @f2(i32 2, i8 %v84, i32 %v108) to label %b37 unwind label %b36
b37:
  store i32 %v85, ptr @g0
  br label %b38
b36:
  %v88 = catchswitch within none [label %b39] unwind to caller
b39:
  %v89 = catchpad within %v88 [ptr null, i32 64, ptr null]
  %v90 = load i32, ptr @g0
  %v91 = load i32, ptr @g0
  %v92 = call i32 @see_iiii(i32 363, i32 %v90, i32 %v91, i32 %v109) [ "funclet"(token %v89) ]
  %v93 = load i32, ptr @g0
  %v94 = trunc i32 %v93 to i8
  %v95 = call i32 @f1(i32 2, i8 %v94, i16 %v111) [ "funclet"(token %v89) ]
  %v96 = xor i32 %v95, -435677429
  catchret from %v89 to label %b38
b38:
  %v99 = trunc i32 %v0 to i8
  %v100 = call i32 @f1(i32 2, i8 %v99, i16 %v111)
  br label %b42
b42:
  call void @see_vihi(i32 899, i32 %v100, i16 zeroext %v111, i32 %v108)
  %v103 = load i32, ptr @g0
  call void @see_vi(i32 828, i32 %v103)
  %v105 = add i32 %v100, 736473036
  ret i32 %v105
}

declare i32 @see_i(i32) nounwind
declare void @step_vi(i32, i32)
declare i32 @step_iihi(i32, i32, i16 zeroext, i32)
declare ptr @llvm.stacksave.p0() nounwind
declare i32 @step_ih(i32, i16 zeroext)
declare void @step_vii(i32, i32, i32)
declare void @_CxxThrowException(ptr, ptr) noreturn
declare void @step_viii(i32, i32, i32, i32)

define internal i32 @f3(i32 %v0, i32 %v1) uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v23 = alloca i32
  %v2 = xor i32 %v0, 77
  %v3 = sub i32 %v1, 47
  %v4 = and i32 %v3, 15
  %v5 = add i32 %v4, 1
  %v6 = alloca i32, i32 %v5
  %v7 = getelementptr inbounds i32, ptr %v6, i32 %v4
  %v8 = sub i32 %v2, %v0
  store volatile i32 %v8, ptr %v7
  %v10 = load volatile i32, ptr %v7
  %v11 = add i32 %v0, %v10
  store i32 %v11, ptr @g1
  %v13 = and i32 %v2, 3
  %v14 = icmp eq i32 %v13, 0
  br i1 %v14, label %b3, label %b2
b3:
  %v16 = load volatile i32, ptr %v7
  %v17 = sub i32 %v16, 36
  ret i32 %v17
b2:
  %v19 = load i32, ptr @g1
  %v20 = invoke i32 @step_iii(i32 13, i32 %v0, i32 %v19) to label %b6 unwind label %b4
b4:
  %v22 = catchswitch within none [label %b7] unwind to caller
b7:
  %v24 = catchpad within %v22 [ptr @"??_R0H@8", i32 0, ptr %v23]
  %v25 = load i32, ptr %v23
  %v26 = call i32 @step_iii(i32 573, i32 %v25, i32 %v3) [ "funclet"(token %v24) ]
  store i32 %v26, ptr @g1
  catchret from %v24 to label %b6
b6:
  %v37 = phi i32 [ %v20, %b2 ], [ %v2, %b7 ]
  %v30 = load volatile i32, ptr %v7
  call void @see_vi(i32 484, i32 %v30)
  %v32 = load i32, ptr @g1
  call void @see_viii(i32 284, i32 %v3, i32 %v37, i32 %v32)
  %v34 = load i32, ptr @g1
  %v35 = add i32 %v37, %v34
  ret i32 %v35
}

declare void @step_vih(i32, i32, i16 zeroext)
declare i32 @step_ii(i32, i32)
declare void @see_vi(i32, i32) nounwind
declare void @llvm.stackrestore.p0(ptr) nounwind
declare i32 @see_ii(i32, i32) nounwind
declare void @see_vhi(i32, i16 zeroext, i32) nounwind

define internal i32 @f2(i32 %v0, i8 %v1, i32 %v2) uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v3 = alloca i32
  %v24 = alloca ptr
  %v4 = call i32 @see_i(i32 360)
  store volatile i32 %v4, ptr %v3
  %v6 = xor i32 %v0, 17
  br label %b1
b1:
  %v59 = phi i32 [ 3, %b0 ], [ %v48, %b2 ]
  %v58 = phi i32 [ %v2, %b0 ], [ %v60, %b2 ]
  %v8 = and i32 %v0, 15
  %v9 = add i32 %v8, 1
  %v10 = alloca i8, i32 %v9
  %v11 = getelementptr inbounds i8, ptr %v10, i32 %v8
  %v12 = add i8 %v1, 86
  store volatile i8 %v12, ptr %v11
  %v14 = load volatile i8, ptr %v11
  invoke void @step_vbi(i32 592, i8 zeroext %v14, i32 %v0) to label %b6 unwind label %b5
b6:
  %v16 = load volatile i8, ptr %v11
  %v17 = xor i8 %v16, %v1
  store volatile i8 %v17, ptr %v11
  %v19 = load volatile i8, ptr %v11
  %v20 = invoke i8 @step_bb(i32 904, i8 zeroext %v19) to label %b9 unwind label %b8
b9:
  store volatile i8 %v20, ptr %v11
  br label %b10
b8:
  %v23 = catchswitch within none [label %b11, label %b12] unwind label %b5
b11:
  %v25 = catchpad within %v23 [ptr @"??_R0H@8", i32 8, ptr %v24]
  %v26 = load ptr, ptr %v24
  %v27 = load i32, ptr %v26
  %v28 = invoke i32 @step_ii(i32 582, i32 %v27) [ "funclet"(token %v25) ] to label %b13 unwind label %b5
b13:
  catchret from %v25 to label %b14
b14:
  br label %b2
b12:
  %v31 = catchpad within %v23 [ptr null, i32 64, ptr null]
  %v32 = load volatile i8, ptr %v11
  %v33 = load volatile i32, ptr %v3
  %v34 = invoke i32 @step_iibi(i32 507, i32 %v0, i8 zeroext %v32, i32 %v33) [ "funclet"(token %v31) ] to label %b15 unwind label %b5
b15:
  store volatile i32 %v34, ptr %v3
  catchret from %v31 to label %b16
b16:
  br label %b10
b10:
  br label %b17
b5:
  %v39 = catchswitch within none [label %b18] unwind to caller
b18:
  %v40 = catchpad within %v39 [ptr null, i32 64, ptr null]
  %v41 = call i32 @step_iiii(i32 700, i32 %v0, i32 %v0, i32 %v6) [ "funclet"(token %v40) ]
  store i32 %v41, ptr @g1
  catchret from %v40 to label %b19
b19:
  br label %b17
b17:
  %v45 = load volatile i8, ptr %v11
  call void @see_vb(i32 351, i8 zeroext %v45)
  br label %b2
b2:
  %v60 = phi i32 [ %v28, %b14 ], [ %v58, %b17 ]
  %v48 = sub i32 %v59, 1
  %v49 = icmp sgt i32 %v48, 0
  br i1 %v49, label %b1, label %b3
b3:
  %v51 = load volatile i32, ptr %v3
  call void @see_vbii(i32 359, i8 zeroext %v1, i32 %v60, i32 %v51)
  %v53 = load i32, ptr @g1
  call void @see_vii(i32 291, i32 %v6, i32 %v53)
  %v55 = load volatile i32, ptr %v3
  %v56 = mul i32 %v55, 67
  ret i32 %v56
}

declare i32 @see_iiii(i32, i32, i32, i32) nounwind

define internal i32 @f1(i32 %v0, i8 %v1, i16 %v2) nounwind uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v3 = alloca i16
  %v27 = alloca { i32, i32 }
  %v33 = alloca i32
  %v4 = call i16 @see_h(i32 588)
  store i16 %v4, ptr %v3
  %v6 = call i16 @see_h(i32 932)
  %v7 = load i16, ptr %v3
  %v8 = or i16 %v7, 1
  %v9 = urem i16 %v2, %v8
  %v10 = call ptr @llvm.stacksave.p0()
  %v11 = and i32 %v0, 15
  %v12 = add i32 %v11, 1
  %v13 = alloca i32, i32 %v12
  %v14 = getelementptr inbounds i32, ptr %v13, i32 %v11
  %v15 = sext i8 %v1 to i32
  %v16 = add i32 %v0, %v15
  store volatile i32 %v16, ptr %v14
  %v18 = load volatile i32, ptr %v14
  %v19 = load volatile i32, ptr %v14
  call void @see_viii(i32 378, i32 %v18, i32 %v19, i32 %v0)
  %v21 = load i32, ptr @g1
  %v22 = load i32, ptr @g1
  %v23 = invoke i32 @step_iii(i32 351, i32 %v21, i32 %v22) to label %b3 unwind label %b2
b3:
  store i32 %v23, ptr @g1
  br label %b4
b2:
  %v26 = catchswitch within none [label %b5, label %b6, label %b7] unwind to caller
b5:
  %v28 = catchpad within %v26 [ptr @"??_R0?AUDerived@@@8", i32 0, ptr %v27]
  %v29 = call i8 @see_bbih(i32 117, i8 zeroext %v1, i32 %v0, i16 zeroext %v6) [ "funclet"(token %v28) ]
  %v30 = add i8 %v29, 67
  catchret from %v28 to label %b4
b6:
  %v34 = catchpad within %v26 [ptr @"??_R0?AUBase@@@8", i32 0, ptr %v33]
  %v35 = call i32 @see_ib(i32 806, i8 zeroext %v1) [ "funclet"(token %v34) ]
  store i32 %v35, ptr %v33
  catchret from %v34 to label %b4
b7:
  %v39 = catchpad within %v26 [ptr null, i32 64, ptr null]
  %v40 = load volatile i32, ptr %v14
  %v41 = load volatile i32, ptr %v14
  %v42 = load volatile i32, ptr %v14
  call void @see_viii(i32 393, i32 %v40, i32 %v41, i32 %v42) [ "funclet"(token %v39) ]
  %v44 = zext i16 %v9 to i32
  %v45 = and i32 %v44, 1
  %v46 = icmp eq i32 %v45, 1
  %v47 = load i16, ptr %v3
  %v48 = select i1 %v46, i16 %v47, i16 %v6
  store i16 %v48, ptr %v3
  catchret from %v39 to label %b4
b4:
  %v62 = phi i8 [ %v1, %b3 ], [ %v30, %b5 ], [ %v1, %b6 ], [ %v1, %b7 ]
  %v52 = load volatile i32, ptr %v14
  call void @see_vi(i32 463, i32 %v52)
  call void @llvm.stackrestore.p0(ptr %v10)
  %v55 = load i16, ptr %v3
  call void @see_vbhh(i32 15, i8 zeroext %v62, i16 zeroext %v9, i16 zeroext %v55)
  %v57 = load i32, ptr @g1
  call void @see_vhi(i32 532, i16 zeroext %v6, i32 %v57)
  %v59 = load i32, ptr @g1
  %v60 = add i32 %v0, %v59
  ret i32 %v60
}

declare void @see_vihi(i32, i32, i16 zeroext, i32) nounwind
declare i32 @__CxxFrameHandler3(...)
declare i16 @see_h(i32) nounwind
declare void @see_viii(i32, i32, i32, i32) nounwind
declare i32 @step_iii(i32, i32, i32)
declare i8 @see_bbih(i32, i8 zeroext, i32, i16 zeroext) nounwind
declare i32 @see_ib(i32, i8 zeroext) nounwind
declare void @see_vbhh(i32, i8 zeroext, i16 zeroext, i16 zeroext) nounwind
declare void @step_vbi(i32, i8 zeroext, i32)
declare i8 @step_bb(i32, i8 zeroext)
declare i32 @step_iibi(i32, i32, i8 zeroext, i32)
declare i32 @step_iiii(i32, i32, i32, i32)
declare void @see_vb(i32, i8 zeroext) nounwind
declare void @see_vbii(i32, i8 zeroext, i32, i32) nounwind
declare void @see_vii(i32, i32, i32) nounwind
