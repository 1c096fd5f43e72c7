target datalayout = "e-m:x-p:32:32-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
target triple = "i686-pc-windows-msvc"

@"??_7type_info@@6B@" = external constant ptr
@"??_R0?AUTracked@@@8" = internal global { ptr, ptr, [14 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [14 x i8] c".?AUTracked@@\00" }
@"_CT?AUTracked@@0" = internal constant { i32, ptr, i32, i32, i32, i32, ptr } { i32 0, ptr @"??_R0?AUTracked@@@8", i32 0, i32 -1, i32 0, i32 8, ptr @tracked_copy }
@"??_R0?AUDerived@@@8" = internal global { ptr, ptr, [14 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [14 x i8] c".?AUDerived@@\00" }
@"_CT?AUDerived@@0" = internal constant { i32, ptr, i32, i32, i32, i32, ptr } { i32 0, ptr @"??_R0?AUDerived@@@8", i32 0, i32 -1, i32 0, i32 8, ptr null }
@"??_R0?AUBase@@@8" = internal global { ptr, ptr, [11 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [11 x i8] c".?AUBase@@\00" }
@"_CT?AUBase@@4" = internal constant { i32, ptr, i32, i32, i32, i32, ptr } { i32 0, ptr @"??_R0?AUBase@@@8", i32 4, i32 -1, i32 0, i32 4, ptr null }
@"_CTA?AUTracked@@" = internal constant { i32, [3 x ptr] } { i32 3, [3 x ptr] [ptr @"_CT?AUTracked@@0", ptr @"_CT?AUDerived@@0", ptr @"_CT?AUBase@@4"] }
@"_TI?AUTracked@@" = internal constant { i32, ptr, ptr, ptr } { i32 0, ptr @tracked_destroy, ptr null, ptr @"_CTA?AUTracked@@" }
@"??_R0H@8" = internal global { ptr, ptr, [3 x i8] } { ptr @"??_7type_info@@6B@", ptr null, [3 x i8] c".H\00" }

define i32 @f(i32 %v0, i32 %v1) uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v26 = alloca { i32, i32 }
  %v2 = and i32 %v0, 65535
  %v3 = sitofp i32 %v2 to double
  %v4 = fadd double %v3, 4.25
  %v5 = call i32 @see_i(i32 134)
  %v6 = call i32 @see_iiid(i32 459, i32 %v5, i32 %v5, double %v4)
  %v7 = call i32 @f3(i32 1, i32 %v6)
  %v8 = and i32 %v6, 1
  %v9 = icmp eq i32 %v8, 1
  %v10 = select i1 %v9, i32 %v7, i32 10
  br label %b1
b1:
  %v12 = fadd double %v4, 23.25
  invoke void @step_vi(i32 539, i32 %v6) to label %b2 unwind label %b7
b2:
  invoke void @step_vdi(i32 855, double %v12, i32 %v6) to label %b10 unwind label %b9
b10:
  %v16 = and i32 %v10, 3
  %v17 = icmp eq i32 %v16, 1
  br i1 %v17, label %b4, label %b3
b3:
  %v21 = sub i32 %v6, -382179223
  invoke void @step_vd(i32 415, double %v12) to label %b14 unwind label %b13
b14:
  %v23 = and i32 %v10, 1
  %v24 = icmp eq i32 %v23, 0
  br i1 %v24, label %b16, label %b15
b16:
  store i32 77, ptr %v26
  %v28 = getelementptr inbounds i8, ptr %v26, i32 4
  store i32 %v21, ptr %v28
  invoke x86_stdcallcc void @_CxxThrowException(ptr %v26, ptr @"_TI?AUTracked@@") to label %b17 unwind label %b13
b17:
  unreachable
b15:
  %v32 = and i32 %v10, 3
  %v33 = icmp eq i32 %v32, 1
  br i1 %v33, label %b6, label %b4
b4:
  %v83 = phi i32 [ %v6, %b10 ], [ %v21, %b15 ], [ %v6, %b22 ], [ %v81, %b25 ], [ %v81, %b26 ]
  %v80 = phi i32 [ %v10, %b10 ], [ %v10, %b15 ], [ %v10, %b22 ], [ %v10, %b25 ], [ %v59, %b26 ]
  call void @step_viii(i32 38, i32 %v83, i32 %v83, i32 %v0)
  br label %b6
b7:
  %v40 = cleanuppad within none []
  %v41 = call i32 @see_id(i32 6, double %v12) [ "funclet"(token %v40) ]
  cleanupret from %v40 unwind label %b13
b9:
  %v43 = catchswitch within none [label %b20] unwind to caller
b20:
  %v44 = catchpad within %v43 [ptr null, i32 64, ptr null]
  call void @step_vi(i32 314, i32 %v6) [ "funclet"(token %v44) ]
  %v46 = and i32 %v10, 1
  %v47 = icmp eq i32 %v46, 1
  br i1 %v47, label %b22, label %b21
b22:
  catchret from %v44 to label %b4
b21:
  catchret from %v44 to label %b3
b13:
  %v81 = phi i32 [ %v21, %b3 ], [ %v21, %b16 ], [ %v41, %b7 ]
  %v53 = catchswitch within none [label %b25, label %b26] unwind to caller
b25:
  %v54 = catchpad within %v53 [ptr @"??_R0?AUTracked@@@8", i32 8, ptr null]
  call void @step_vii(i32 258, i32 %v81, i32 %v81) [ "funclet"(token %v54) ]
  catchret from %v54 to label %b4
b26:
  %v58 = catchpad within %v53 [ptr null, i32 64, ptr null]
  %v59 = call i32 @step_ii(i32 633, i32 %v81) [ "funclet"(token %v58) ]
  catchret from %v58 to label %b4
b6:
  %v82 = phi i32 [ %v10, %b15 ], [ %v80, %b4 ]
  %v77 = phi i32 [ %v21, %b15 ], [ %v83, %b4 ]
  %v62 = zext i32 %v0 to i64
  %v63 = trunc i32 %v0 to i16
  %v64 = invoke i32 @f2(i32 1, i64 %v62, i32 %v82, double %v12, i16 %v63, i32 %v0) to label %b32 unwind label %b30
b30:
  %v66 = catchswitch within none [label %b33] unwind to caller
b33:
  %v67 = catchpad within %v66 [ptr null, i32 64, ptr null]
  call void @see_viii(i32 938, i32 %v77, i32 %v82, i32 %v0) [ "funclet"(token %v67) ]
  %v69 = sub i32 %v77, 22
  catchret from %v67 to label %b32
b32:
  %v79 = phi i32 [ %v64, %b6 ], [ %v82, %b33 ]
  %v78 = phi i32 [ %v77, %b6 ], [ %v69, %b33 ]
  %v72 = call double @f1(i32 1, double %v12, i32 %v0)
  br label %b36
b36:
  call void @see_vidi(i32 136, i32 %v79, double %v72, i32 %v78)
  %v75 = xor i32 %v0, %v79
  ret i32 %v75
}

declare i32 @see_i(i32) nounwind
declare i32 @see_iiid(i32, i32, i32, double) nounwind

define internal i32 @f3(i32 %v0, i32 %v1) uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v18 = alloca ptr
  %v2 = xor i32 %v0, 98
  %v3 = xor i32 %v0, 14
  %v4 = xor i32 %v0, 57
  call void @see_vii(i32 497, i32 %v3, i32 %v2)
  br label %b1
b1:
  %v7 = xor i32 %v1, 36094469
  %v8 = invoke i32 @step_iiii(i32 215, i32 %v0, i32 %v3, i32 %v7) to label %b2 unwind label %b6
b2:
  %v67 = phi i32 [ %v4, %b1 ], [ %v39, %b15 ]
  %v58 = phi i32 [ %v3, %b1 ], [ %v56, %b15 ]
  %v57 = phi i32 [ %v8, %b1 ], [ %v7, %b15 ]
  %v10 = sub i32 %v67, 59
  %v11 = invoke i32 @step_iii(i32 564, i32 %v10, i32 %v2) to label %b3 unwind label %b8
b3:
  %v66 = phi i32 [ %v10, %b2 ], [ %v44, %b24 ]
  %v60 = phi i32 [ %v57, %b2 ], [ %v55, %b24 ]
  %v59 = phi i32 [ %v11, %b2 ], [ %v2, %b24 ]
  %v13 = xor i32 %v66, 96
  %v14 = call i32 @step_iii(i32 131, i32 %v13, i32 %v0)
  br label %b5
b6:
  %v17 = catchswitch within none [label %b10] unwind label %b8
b10:
  %v19 = catchpad within %v17 [ptr @"??_R0H@8", i32 8, ptr %v18]
  %v20 = load ptr, ptr %v18
  %v21 = load i32, ptr %v20
  %v22 = invoke i32 @step_ii(i32 206, i32 %v21) [ "funclet"(token %v19) ] to label %b11 unwind label %b8
b11:
  invoke void @step_viii(i32 77, i32 %v4, i32 %v7, i32 %v4) [ "funclet"(token %v19) ] to label %b15 unwind label %b13
b13:
  %v25 = catchswitch within %v19 [label %b16, label %b17] unwind label %b8
b16:
  %v26 = catchpad within %v25 [ptr @"??_R0?AUBase@@@8", i32 8, ptr null]
  %v27 = load ptr, ptr %v18
  %v28 = load i32, ptr %v27
  %v29 = invoke i32 @step_ii(i32 961, i32 %v28) [ "funclet"(token %v26) ] to label %b18 unwind label %b8
b18:
  catchret from %v26 to label %b15
b17:
  %v32 = catchpad within %v25 [ptr null, i32 64, ptr null]
  %v33 = load ptr, ptr %v18
  %v34 = load i32, ptr %v33
  invoke void @step_viii(i32 289, i32 %v34, i32 %v0, i32 %v2) [ "funclet"(token %v32) ] to label %b20 unwind label %b8
b20:
  %v36 = add i32 %v4, %v2
  invoke x86_stdcallcc void @_CxxThrowException(ptr null, ptr null) [ "funclet"(token %v32) ] to label %b21 unwind label %b8
b21:
  unreachable
b15:
  %v56 = phi i32 [ %v22, %b11 ], [ %v29, %b18 ]
  %v39 = mul i32 %v4, 59
  catchret from %v19 to label %b2
b8:
  %v61 = phi i32 [ %v58, %b2 ], [ %v3, %b6 ], [ %v3, %b10 ], [ %v22, %b13 ], [ %v22, %b16 ], [ %v22, %b17 ], [ %v22, %b20 ]
  %v55 = phi i32 [ %v57, %b2 ], [ %v7, %b6 ], [ %v7, %b10 ], [ %v7, %b13 ], [ %v7, %b16 ], [ %v7, %b17 ], [ %v7, %b20 ]
  %v42 = catchswitch within none [label %b23] unwind to caller
b23:
  %v43 = catchpad within %v42 [ptr @"??_R0?AUBase@@@8", i32 8, ptr null]
  %v44 = call i32 @step_iii(i32 39, i32 %v61, i32 %v2) [ "funclet"(token %v43) ]
  %v45 = and i32 %v61, 1
  %v46 = icmp eq i32 %v45, 1
  br i1 %v46, label %b25, label %b24
b25:
  catchret from %v43 to label %b5
b24:
  catchret from %v43 to label %b3
b5:
  %v65 = phi i32 [ %v60, %b3 ], [ %v55, %b25 ]
  %v64 = phi i32 [ %v59, %b3 ], [ %v2, %b25 ]
  %v63 = phi i32 [ %v14, %b3 ], [ %v61, %b25 ]
  %v62 = phi i32 [ %v13, %b3 ], [ %v44, %b25 ]
  call void @see_viiii(i32 646, i32 %v65, i32 %v64, i32 %v63, i32 %v62)
  %v53 = sub i32 %v62, %v65
  ret i32 %v53
}

declare void @step_vi(i32, i32)
declare void @step_vdi(i32, double, i32)
declare void @step_vd(i32, double)
declare void @see_vi(i32, i32) nounwind

define internal x86_thiscallcc ptr @tracked_copy(ptr %v0, ptr %v1) nounwind uwtable {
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

define internal x86_thiscallcc void @tracked_destroy(ptr %v0) nounwind uwtable {
b0:
  %v1 = getelementptr i8, ptr %v0, i32 4
  %v2 = load i32, ptr %v1
  call void @see_vi(i32 1002, i32 %v2)
  ret void
}

declare x86_stdcallcc void @_CxxThrowException(ptr, ptr) noreturn
declare void @step_viii(i32, i32, i32, i32)
declare i32 @see_id(i32, double) nounwind
declare void @step_vii(i32, i32, i32)
declare i32 @step_ii(i32, i32)

define internal i32 @f2(i32 %v0, i64 %v1, i32 %v2, double %v3, i16 %v4, i32 %v5) uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v6 = alloca i8
  %v7 = xor i32 %v5, 79
  %v8 = fadd double %v3, 22.5
  %v9 = trunc i32 %v2 to i8
  %v10 = xor i8 %v9, -23
  store volatile i8 %v10, ptr %v6
  %v12 = xor i32 %v7, -1375329290
  %v13 = and i32 %v12, 15
  %v14 = add i32 %v13, 1
  %v15 = alloca double, i32 %v14
  %v16 = getelementptr inbounds double, ptr %v15, i32 %v13
  %v17 = fsub double %v8, 20.25
  store volatile double %v17, ptr %v16
  br label %b1
b1:
  %v20 = load volatile double, ptr %v16
  %v21 = load volatile double, ptr %v16
  %v22 = invoke i32 @step_idqd(i32 393, double %v20, i64 %v1, double %v21) to label %b2 unwind label %b6
b2:
  %v24 = invoke i32 @step_idii(i32 168, double %v3, i32 %v0, i32 %v0) to label %b9 unwind label %b8
b9:
  %v25 = trunc i64 %v1 to i32
  %v26 = and i32 %v25, 3
  %v27 = icmp eq i32 %v26, 2
  br i1 %v27, label %b5, label %b3
b3:
  %v31 = load volatile double, ptr %v16
  %v32 = load volatile i8, ptr %v6
  %v33 = call i32 @step_idbi(i32 568, double %v31, i8 zeroext %v32, i32 %v5)
  br label %b5
b6:
  %v36 = cleanuppad within none []
  %v37 = load volatile double, ptr %v16
  call void @see_vdiqd(i32 960, double %v37, i32 %v5, i64 %v1, double %v3) [ "funclet"(token %v36) ]
  cleanupret from %v36 unwind label %b8
b8:
  %v40 = cleanuppad within none []
  cleanupret from %v40 unwind to caller
b5:
  %v49 = phi i32 [ %v5, %b9 ], [ %v33, %b3 ]
  %v42 = load volatile double, ptr %v16
  call void @see_vd(i32 956, double %v42)
  %v44 = call i16 @step_hiih(i32 154, i32 %v12, i32 %v0, i16 zeroext %v4)
  %v45 = load volatile i8, ptr %v6
  call void @see_vqidhiidbi(i32 165, i64 %v1, i32 %v24, double %v3, i16 zeroext %v44, i32 %v49, i32 %v22, double %v8, i8 zeroext %v45, i32 %v12)
  %v47 = xor i32 %v0, %v49
  ret i32 %v47
}

declare void @see_viii(i32, i32, i32, i32) nounwind

define internal double @f1(i32 %v0, double %v1, i32 %v2) nounwind noinline uwtable personality ptr @__CxxFrameHandler3 {
b0:
  %v3 = zext i32 %v2 to i64
  %v4 = xor i64 %v3, 86
  %v5 = xor i64 %v4, 58
  %v6 = fadd double %v1, 9.75
  %v7 = and i32 %v2, 1
  %v8 = add i32 %v7, 2
  br label %b1
b1:
  %v42 = phi i64 [ %v4, %b0 ], [ %v38, %b2 ]
  %v41 = phi i32 [ %v2, %b0 ], [ %v39, %b2 ]
  %v36 = phi i64 [ %v5, %b0 ], [ %v37, %b2 ]
  %v33 = phi i32 [ %v8, %b0 ], [ %v26, %b2 ]
  br label %b4
b4:
  %v11 = mul i64 %v42, 105
  %v12 = invoke i32 @step_idiiqdi(i32 643, double %v6, i32 %v41, i32 %v41, i64 %v11, double %v1, i32 %v41) to label %b5 unwind label %b9
b5:
  %v14 = invoke i64 @step_qqd(i32 433, i64 %v36, double %v1) to label %b6 unwind label %b9
b6:
  %v16 = add i64 %v36, 84
  invoke void @step_vd(i32 686, double %v6) to label %b2 unwind label %b9
b9:
  %v40 = phi i64 [ %v36, %b4 ], [ %v36, %b5 ], [ %v16, %b6 ]
  %v35 = phi i32 [ %v41, %b4 ], [ %v12, %b5 ], [ %v12, %b6 ]
  %v34 = phi i64 [ %v11, %b4 ], [ %v11, %b5 ], [ %v14, %b6 ]
  %v20 = catchswitch within none [label %b13] unwind to caller
b13:
  %v21 = catchpad within %v20 [ptr null, i32 64, ptr null]
  call void @see_vq(i32 280, i64 %v40) [ "funclet"(token %v21) ]
  catchret from %v21 to label %b2
b2:
  %v39 = phi i32 [ %v12, %b6 ], [ %v35, %b13 ]
  %v38 = phi i64 [ %v14, %b6 ], [ %v34, %b13 ]
  %v37 = phi i64 [ %v16, %b6 ], [ %v40, %b13 ]
  %v26 = sub i32 %v33, 1
  %v27 = icmp sgt i32 %v26, 0
  br i1 %v27, label %b1, label %b3
b3:
  %v29 = add i32 %v39, 76
  call void @see_vdiqqd(i32 156, double %v1, i32 %v29, i64 %v38, i64 %v37, double %v6)
  %v31 = fadd double %v6, 2.0
  ret double %v31
}

declare void @see_vidi(i32, i32, double, i32) nounwind
declare i32 @__CxxFrameHandler3(...)
declare i32 @step_idiiqdi(i32, double, i32, i32, i64, double, i32)
declare i64 @step_qqd(i32, i64, double)
declare void @see_vq(i32, i64) nounwind
declare void @see_vdiqqd(i32, double, i32, i64, i64, double) nounwind
declare i32 @step_idqd(i32, double, i64, double)
declare i32 @step_idii(i32, double, i32, i32)
declare i32 @step_idbi(i32, double, i8 zeroext, i32)
declare void @see_vdiqd(i32, double, i32, i64, double) nounwind
declare void @see_vd(i32, double) nounwind
declare i16 @step_hiih(i32, i32, i32, i16 zeroext)
declare void @see_vqidhiidbi(i32, i64, i32, double, i16 zeroext, i32, i32, double, i8 zeroext, i32) nounwind
declare void @see_vii(i32, i32, i32) nounwind
declare i32 @step_iiii(i32, i32, i32, i32)
declare i32 @step_iii(i32, i32, i32)
declare void @see_viiii(i32, i32, i32, i32, i32) nounwind
