; What do groups and `shared` arrays mean in Brook+?
;
; Each thread owns a slice of its group's LDS, writes only there, and may read any thread's of the
; same group. Here each reads its mirror image, so the data is reversed within each run of 64 and
; never crosses between groups. vTid is instanceInGroup().x; the group is vaTid / 64.
;
;   taiga exec group_lds.il --global 128 'g=int4[128]:iota' --print g
;
; A thread owns 16 dwords, as for `shared float4 lds[256]`, and uses 4 of them:
;
;   taiga compile group_lds.il --stats
il_cs_2_0
dcl_num_thread_per_group 64
dcl_lds_size_per_thread 16
dcl_lds_sharing_mode _wavefrontRel
dcl_literal l0, 63, 0, 0, 0
lds_write_vec mem, g[vaTid.x]
fence_threads_lds
iadd r0.x0__, l0.x, vTid.x_neg(xyzw) ; The owner, and the offset in its slice.
lds_read_vec r1, r0.xyyy
mov g[vaTid.x], r1
end
