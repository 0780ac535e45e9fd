#include "go_asm.h"
#include "textflag.h"

#define SYS_write	64
#define SYS_gettid	178
#define SI_CODE		8
#define SI_PID		16
#define SI_TKILL	-6
#define UC_SIGMASK	40

// The kernel calls handler(R0 signal, R1 siginfo, R2 ucontext) on the signal
// stack, and restores every register afterwards. See handlerState.
TEXT handler<>(SB), NOSPLIT|NOFRAME, $0
	MOVD	$·handlerData(SB), R9
	SUBW	$1, R0, R10
	MOVW	SI_CODE(R1), R11
	CMP	$0, R11
	BGT	kernel
	MOVW	SI_PID(R1), R12
	MOVW	handlerState_pid(R9), R13
	CMP	R12, R13
	BNE	report
	CMP	$SI_TKILL, R11
	BEQ	own
	ORR	$const_fromSelf, R10
	B	report

kernel:
	MOVD	$const_faultSignals, R12
	LSR	R10, R12
	TBNZ	$0, R12, chain
	ORR	$const_fromKernel, R10

report:
	SUB	$16, RSP
	MOVD	RSP, R1
	MOVB	R10, (R1)
	MOVW	handlerState_pipe(R9), R0
	MOVD	$1, R2
	MOVD	$SYS_write, R8
	SVC
	ADD	$16, RSP
	CMP	$1, R0
	BEQ	done
	ADD	R10<<2, R9
	MOVW	R2, handlerState_overflow(R9)

done:
	RET

own:
	CMPW	$const_allThreadsSignal, R0
	BNE	chain
	MOVD	$SYS_gettid, R8
	SVC
	MOVD	R0, R12
	MOVD	$const_allThreadsSignal, R0
	MOVW	handlerState_receiver(R9), R13
	CMP	R12, R13
	BEQ	chain
	MOVD	handlerState_othersBlock(R9), R12
	MOVD	UC_SIGMASK(R2), R13
	ORR	R12, R13
	MOVD	R13, UC_SIGMASK(R2)

chain:
	MOVD	handlerState_runtimeHandler(R9), R12
	B	(R12)

// func handlerAddress() uintptr
TEXT ·handlerAddress(SB), NOSPLIT, $0-8
	MOVD	$handler<>(SB), R0
	MOVD	R0, ret+0(FP)
	RET
